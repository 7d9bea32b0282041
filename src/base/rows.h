/* The interface between code that computes result rows and code that prints them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The unit of a column's values, which determines their display format. */
enum column_unit {
	UNIT_PLAIN,
	UNIT_ADDRESS,	/* an integer shown in hex */
	UNIT_DURATION,	/* nanoseconds; a table shows readable units */
	UNIT_TIMESTAMP, /* nanoseconds; a table shows seconds, the unit of --time */
	UNIT_PERCENT,	/* a real, shown with two decimals */
};

struct column {
	const char *name;
	enum column_unit unit;
	bool optional; /* a table omits it if the terminal is too narrow */
};

enum value_type {
	VALUE_NULL,
	VALUE_INTEGER,
	VALUE_REAL,
	VALUE_TEXT,
	VALUE_BLOB,
};

struct value {
	enum value_type type;
	union {
		int64_t integer;
		double real;
		struct {
			const char *data; /* borrowed, and not always NUL-terminated */
			size_t size;
		};
	};
};

/* A producer calls begin() once, then row() for each row. The sink's creator finishes it. */
struct row_sink {
	bool (*begin)(struct row_sink *sink, const struct column *columns, size_t count,
		      GError **error);
	bool (*row)(struct row_sink *sink, const struct value *values, GError **error);
};

static inline struct value value_null(void)
{
	return (struct value){ .type = VALUE_NULL };
}

static inline struct value value_integer(int64_t integer)
{
	return (struct value){ .type = VALUE_INTEGER, .integer = integer };
}

static inline struct value value_integer_or_null(bool known, int64_t integer)
{
	return known ? value_integer(integer) : value_null();
}

static inline struct value value_real(double real)
{
	return (struct value){ .type = VALUE_REAL, .real = real };
}

/* NULL text gives a NULL value. */
static inline struct value value_text(const char *text)
{
	return text ? (struct value){ .type = VALUE_TEXT, .data = text, .size = strlen(text) }
		    : value_null();
}
