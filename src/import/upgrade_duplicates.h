/* Marks the duplicate rows of a trace that was imported in format version 1. */
#pragma once

#include "store/db.h"

bool upgrade_mark_duplicates(sqlite3 *db, const char *name, GError **error);
