/* Registers the SQL functions, except fault_diff(). */
#pragma once

#include <sqlite3.h>

/* Returns an SQLite result code. */
int functions_register(sqlite3 *db);
