/* Formats an SQL error with its position and suggestions of similar names. */
#pragma once

#include "store/db.h"

struct script {
	const char *text;
	const char *origin; /* the file that it came from, or NULL */
};

/* Sets the error from the connection's last one, for the statement that starts at `sql`. */
bool sql_error_from_connection(sqlite3 *db, const struct script *script, const char *sql,
			       GError **error);

/*
 * Sets the error to `message`, followed by the line that contains `position` and a caret under it.
 */
bool sql_error_at_position(const struct script *script, const char *position, const char *message,
			   GError **error);

/* "; did you mean ...?" for the nearest of `names`, or "". */
char *sql_error_suggest_name(const char *input, const GPtrArray *names);
