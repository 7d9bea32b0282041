/*
 * Comes before every file of the loadable extension. It sends each call of SQLite to the copy that
 * loaded the extension, which may be built into its program.
 */
#pragma once

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3
