/* The SQL functions format_errno(), format_device() and parse_ts(). */
#pragma once

#include <sqlite3.h>

/* Returns an SQLite result code. */
int functions_conversion_register(sqlite3 *db);
