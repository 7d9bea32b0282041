/* An extension cannot intercept statements, so it shadows all views with view tables at once. */
#pragma once

#include "store/db.h"

/* Skips the names that the temp schema already has. The main database must be a tracedb database.
 */
bool shadow_all_views(sqlite3 *db, GError **error);
