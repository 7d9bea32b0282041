/* Updates the generated views, and the user's indexes on them. */
#pragma once

#include "store/db.h"

/* Call after tables are created or dropped. Only views whose SQL changes are rewritten. */
bool views_refresh(sqlite3 *db, GError **error);

/* Indexes the columns of a view in all its tables, now and after later imports. */
bool views_add_index(sqlite3 *db, const char *view, const char *const *columns, GError **error);
