/* Parses C tokens and type names. On success, each function advances `*position` past its input. */
#pragma once

#include "formats/tracepoint/expression.h"

/* Skips white space, and returns the next character. */
char c_peek_char(const char **position);

/* Consumes `token` if it is next. */
bool c_accept_token(const char **position, const char *token);

/* These return NULL or false if there is no such token. Adjacent strings are joined. */
char *c_parse_identifier(const char **position);
char *c_parse_string(const char **position);
bool c_parse_constant(const char **position, uint8_t long_size, int64_t *value,
		      struct c_type *type);

/*
 * Consumes a type name and the closing parenthesis. An unknown typedef has size 0. Consumes nothing
 * if the words could also be an expression.
 */
bool c_parse_type(const char **position, uint8_t long_size, struct c_type *type);
