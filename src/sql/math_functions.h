/* SQL functions for statistics and addresses. They do not read the database. */
#pragma once

#include "store/db.h"

/* Returns an SQLite result code. */
int functions_math_register(sqlite3 *db);
