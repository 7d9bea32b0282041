/* Finds the comparisons of an expression with a constant in a statement's tokens. */
#pragma once

#include "cli/shell/sql_tokens.h"

struct sql_comparison {
	const struct token *first, *end; /* the expression; `end` is exclusive */
	bool is_equality;		 /* =, ==, IS or IN */
	char *constant; /* the text of a number, string or parameter value, without quotes */
};

/*
 * Returns a struct sql_comparison for each constant operand of =, <, >, IS, IN, BETWEEN and their
 * variants. `tokens` comes from tokenize_statement(), and `params` from params_parse().
 */
GArray *comparisons_find(const GArray *tokens, GHashTable *params);
