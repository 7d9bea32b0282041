/* User-requested indexes. SQLite cannot index a view, so each underlying table is indexed. */
#pragma once

#include "store/views/view_set.h"

/* Validates the NULL-terminated `columns` of `view`, and records the index in _indexes. */
bool view_index_add(sqlite3 *db, const struct view_set *set, const char *view,
		    const char *const *columns, GError **error);

/* Creates the indexes in _indexes that do not exist yet. */
bool view_index_apply_all(sqlite3 *db, const struct view_set *set, GError **error);
