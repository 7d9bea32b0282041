/* Tab completion at the SQL prompt. */
#pragma once

#include "store/db.h"

/*
 * Returns the sorted names that start with the word that ends at `cursor`. `text` is the statement
 * so far. Sets `*size` to the word's length.
 */
GPtrArray *complete_sql_word(sqlite3 *db, const char *text, size_t cursor, size_t *size);
