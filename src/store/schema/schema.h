/* Creates and validates the schema. */
#pragma once

#include "store/db.h"

/* Does nothing if the database has the schema already. */
bool schema_create(sqlite3 *db, GError **error);

/* Fails unless this version of tracedb can use the database. */
bool schema_check(sqlite3 *db, bool may_be_empty, GError **error);
