/*
 * A VFS that wraps SQLite's default one. It records the file and errno of a failed operation, since
 * SQLite returns the same code for the database, its journal and temporary files. On request it
 * also routes a database's writes through write_behind.h.
 */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* Registers the VFS at the first call, and returns its name for sqlite3_open_v2(). */
const char *db_vfs_get_name(void);

/* Describes the last failure if it had this extended result code, or returns NULL. Free it. */
char *db_vfs_describe_failure(int extended_code);

/*
 * Enables or disables write-behind for the main database file; do both within one transaction.
 * Has no effect if no file is open. Returns the result code of a failed write not yet reported.
 */
int db_vfs_set_write_behind(sqlite3 *db, bool enabled);
