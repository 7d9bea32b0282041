/* Inserts sealed batches into one database. */
#pragma once

#include "store/write/batch.h"

struct inserter;

struct inserter *inserter_create(sqlite3 *db, GError **error);
void inserter_destroy(struct inserter *inserter);
bool inserter_write(struct inserter *inserter, const struct batch *batch, GError **error);
