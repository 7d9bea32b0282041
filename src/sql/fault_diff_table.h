/* The table-valued function fault_diff(a, b), which gives the rows of `diff --list`. */
#pragma once

#include <sqlite3.h>

/* Returns an SQLite result code. */
int fault_diff_register(sqlite3 *db);
