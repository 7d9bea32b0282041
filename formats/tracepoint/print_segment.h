/* A parsed print format. Private to print_format.c and print_item.c. */
#pragma once

#include "formats/tracepoint/expression.h"
#include "formats/tracepoint/printf_conversion.h"

enum segment_type {
	SEGMENT_LITERAL,
	SEGMENT_NUMBER,
	SEGMENT_TEXT,
	SEGMENT_POINTER,
	SEGMENT_SYMBOL,
	SEGMENT_POINTEE, /* such as %pI4 */
};

/* Literal text, and the conversion that follows it. */
struct print_segment {
	const char *literal;
	size_t literal_size;
	enum segment_type type;
	struct printf_conversion conversion;
	size_t size; /* of a number */
	const struct expression *width, *precision, *argument;
	struct print_helper *helper;
};

/* The segments that print one value, such as the two of "dev=%d,%d". */
struct print_item {
	const struct print_segment *first, *last; /* both inclusive */
};

/* Finds the item that prints the field or has the label `name`. Ignores case. */
bool print_item_find(const GArray *segments, const struct event_format *format, const char *name,
		     struct print_item *item);

/* Whether the segment's literal ends in "0x", which is then part of the value. */
static inline bool print_segment_has_hex_prefix(const struct print_segment *segment)
{
	return segment->literal_size >= 2 &&
	       !memcmp(segment->literal + segment->literal_size - 2, "0x", 2);
}
