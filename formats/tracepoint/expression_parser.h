#pragma once

#include "formats/tracepoint/expression.h"

struct expression_parser {
	const char *position;
	const struct event_format *format;
	uint8_t long_size;
	bool big_endian;
	GPtrArray *nodes; /* owns the parsed nodes; from expression_nodes_create() */
	unsigned int depth;
};

GPtrArray *expression_nodes_create(void);

/*
 * Parses one argument, up to a comma. Returns NULL for invalid C, excessive nesting, or a construct
 * that requires the kernel: a function call, a statement or a struct member.
 */
const struct expression *expression_parse(struct expression_parser *parser);
