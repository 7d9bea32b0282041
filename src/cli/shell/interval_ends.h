/* Lets view tables see conditions on `ts + dur`, by replacing that sum with their hidden column. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Returns the statement at `sql` with END_COLUMN_NAME for each `ts + dur` that is a whole operand
 * of a comparison, or NULL if there is none. The caller frees it.
 */
char *rewrite_interval_ends(const char *sql);

/*
 * Where `ts + dur` is not from a view table, the hidden column may resolve to a table of an outer
 * query. Compares the struct column_read of both statements, and returns false if it did.
 */
bool have_same_interval_sources(const GArray *original_reads, const GArray *rewritten_reads);
