/* Runs SQL statements, and reports SQLite errors as GError. */
#pragma once

#include "base/error.h"
#include "base/rows.h"

#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Sets `error` from the connection's last error, and returns false. */
bool db_fail(sqlite3 *db, GError **error);

/* As db_fail(), for the result code of a direct call to a sqlite3_file method. */
bool db_fail_io(int extended_code, GError **error);

/* Sets `error` for a database file that was unlinked or renamed, and returns false. */
bool db_fail_moved(sqlite3 *db, GError **error);

/* Runs any number of statements. */
bool db_exec(sqlite3 *db, const char *sql, GError **error);

/*
 * Prepares one statement and binds `values` to its parameters in order; text is copied. Write the
 * values with DB_VALUES(value_integer(1), ...), or DB_NO_VALUES.
 */
sqlite3_stmt *db_prepare(sqlite3 *db, const char *sql, const struct value *values, size_t count,
			 GError **error);
#define DB_VALUES(...)                                                                             \
	(const struct value[]){ __VA_ARGS__ },                                                     \
		sizeof((const struct value[]){ __VA_ARGS__ }) / sizeof(struct value)
#define DB_NO_VALUES NULL, 0

/* Prepares one statement and steps it to completion. */
bool db_run(sqlite3 *db, const char *sql, const struct value *values, size_t count, GError **error);

/* Sets `*result` to the first column of the first row, or to 0 if there is no row. */
bool db_query_integer(sqlite3 *db, const char *sql, const struct value *values, size_t count,
		      int64_t *result, GError **error);

/* Returns false after the last row or on an error; db_finish() distinguishes the two. */
static inline bool db_step(sqlite3_stmt *statement)
{
	return sqlite3_step(statement) == SQLITE_ROW;
}

/* Resets the statement, and fails if its last step did. */
bool db_finish(sqlite3_stmt *statement, GError **error);

/* Text and blobs are borrowed from `cell`. */
struct value db_convert_value(sqlite3_value *cell);

/* Returns a column of the current row. Text is valid until the next step. */
struct value db_get_value(sqlite3_stmt *statement, int column);

static inline int64_t db_get_integer(sqlite3_stmt *statement, int column)
{
	return sqlite3_column_int64(statement, column);
}

static inline bool db_is_null(sqlite3_stmt *statement, int column)
{
	return sqlite3_column_type(statement, column) == SQLITE_NULL;
}

static inline const char *db_get_text(sqlite3_stmt *statement, int column)
{
	return (const char *)sqlite3_column_text(statement, column);
}

/* Appends `text` as a quoted SQL identifier, or as a string literal, which may be NULL. */
void sql_append_name(GString *sql, const char *text);
void sql_append_literal(GString *sql, const char *text);
