/* Converts the tables of an older format version to those of DB_FORMAT_VERSION. */
#pragma once

#include "store/db.h"

bool migration_read_version(sqlite3 *db, int64_t *version, GError **error);

/*
 * Applies, in the caller's transaction, every migration after `old_version`. The views must be
 * refreshed afterwards.
 */
bool migration_apply_all(sqlite3 *db, int64_t old_version, GError **error);
