/*
 * Creates and drops views by editing sqlite_schema, as SQLite documents for other schema changes.
 * CREATE VIEW and DROP VIEW each scan the whole schema, which is quadratic for thousands of views.
 */
#pragma once

#include "store/db.h"

struct view_definition {
	const char *name;
	const char *sql; /* the CREATE VIEW statement */
};

/*
 * Drops the views named in `dropped_names`, with their triggers, and then creates `definitions`, an
 * array of struct view_definition. After a failure the transaction must not be committed.
 */
bool view_ddl_apply(sqlite3 *db, const GPtrArray *dropped_names, const GArray *definitions,
		    GError **error);
