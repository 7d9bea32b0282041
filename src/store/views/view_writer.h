/* Stores a set of views in the database, without replacing what the user defined. */
#pragma once

#include "store/views/view_set.h"

/*
 * Returns the lower-case names that the views cannot have: those of tables, indexes and the user's
 * views. A generated view that the user has redefined becomes the user's here, with a message.
 */
GHashTable *view_writer_find_used_names(sqlite3 *db, GError **error);

/*
 * Creates, replaces and drops generated views until they equal `set`. A view whose name is in
 * `used_names` is stored with the prefix "tracedb_".
 */
bool view_writer_store_set(sqlite3 *db, const struct view_set *set, GHashTable *used_names,
			   GError **error);
