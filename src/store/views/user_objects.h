/* The user's views, indexes and triggers, which depend on tables and views that tracedb drops. */
#pragma once

#include "store/db.h"

/* A snapshot of the user's objects, to pass to user_objects_restore() after a schema change. */
GPtrArray *user_objects_list(sqlite3 *db, GError **error);

/*
 * Recreates each index and trigger that was dropped with its table or view. Warns about each one
 * whose table no longer exists, and about each view that no longer compiles.
 */
bool user_objects_restore(sqlite3 *db, const GPtrArray *objects, GError **error);

/* Compiles a query of the view `name`. Returns SQLite's message if that fails, and else NULL. */
char *user_objects_find_view_error(sqlite3 *db, const char *name);
