/* The values of --param NAME=VALUE. */
#pragma once

#include "cli/shell/sql_errors.h"

/* A table from name to the text of its value. Fails with ERROR_USAGE. */
GHashTable *params_parse(const char *const *settings, GError **error);

/* Binds every parameter of the statement that starts at `sql`, and fails if one has no value. */
bool params_bind(GHashTable *params, sqlite3_stmt *statement, const struct script *script,
		 const char *sql, GError **error);
