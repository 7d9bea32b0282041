/* Infers which columns of a result are addresses, timestamps and durations. */
#pragma once

#include "cli/shell/sql_tokens.h"
#include "store/db.h"

/* The unit of a view's column, whose declared type may be NULL. */
enum column_unit get_column_unit(const char *view, const char *column, const char *declared);

/*
 * Returns the columns of a prepared statement, with borrowed names. `reads` comes from the
 * authorizer during compilation. If `nanoseconds` is false, times get no unit.
 */
struct column *get_statement_columns(sqlite3_stmt *statement, const GArray *reads,
				     bool nanoseconds);

/* The unit of the expression from `first` up to `end`, which point into a statement's `tokens`. */
enum column_unit get_expression_unit(sqlite3 *db, const GArray *tokens, const GArray *reads,
				     const struct token *first, const struct token *end);
