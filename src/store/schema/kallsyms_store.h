/* Writes a kallsyms to the database, and reads it back. */
#pragma once

#include "formats/kallsyms.h"
#include "store/db.h"

/* Stores the lines unless an identical kallsyms is already stored, and sets `*id`. */
bool kallsyms_store(sqlite3 *db, const struct kallsyms *kallsyms, int64_t *id, GError **error);

struct kallsyms *kallsyms_load(sqlite3 *db, int64_t id, GError **error);
