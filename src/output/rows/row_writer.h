/* Writes one result, a header and its rows, to a stream. Memory does not grow with the rows. */
#pragma once

#include "base/rows.h"
#include "output/stream.h"

enum row_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_JSONL,
};

/* Indexed by enum row_format, and NULL-terminated. */
extern const char *const row_format_names[];

struct row_writer {
	struct row_sink sink; /* begin() copies the columns; row() borrows the values */
	const struct row_syntax *syntax;
	struct stream *out;
	struct column *columns;
	size_t count;
	bool begun;
	uint64_t rows;
	void *state; /* private to `syntax` */
};

/* The operations of a format, which append to writer->out->text. The last three may be NULL. */
struct row_syntax {
	void (*begin)(struct row_writer *writer);
	void (*row)(struct row_writer *writer, const struct value *values);
	void (*release)(struct row_writer *writer); /* appends the buffered rows */
	void (*end)(struct row_writer *writer);
	GDestroyNotify free_state;
};

extern const struct row_syntax table_syntax, csv_syntax, json_syntax, jsonl_syntax;

/* Appends one value in the representation of the JSON formats. */
void json_append_value(GString *text, const struct value *value, enum column_unit unit);

struct row_writer *row_writer_create(enum row_format format, struct stream *out);
void row_writer_destroy(struct row_writer *writer);

/* Moves all buffered rows to the stream, without ending the result. */
void row_writer_release(struct row_writer *writer);

/* Ends the result. If begin() was never called, nothing is written. */
void row_writer_finish(struct row_writer *writer);
