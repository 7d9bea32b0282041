/* Opens connections, and configures them for untrusted files and for lock waits. */
#pragma once

#include "store/db.h"

enum db_access {
	DB_READ,
	DB_WRITE,
	DB_CREATE, /* as DB_WRITE, but an empty file is accepted */
};

/*
 * Opens an existing file, and fails unless it is a tracedb database of a supported format version.
 * The connection reports lock waits through g_message().
 */
sqlite3 *db_open(const char *path, enum db_access access, GError **error);

/* Opens an empty database that is deleted when it is closed. */
sqlite3 *db_open_temporary(GError **error);

/*
 * Allows new readers while `db` waits for existing ones. `database_file` must stay open until `db`
 * is closed, since closing it releases the process's locks.
 */
void db_admit_readers_while_waiting(sqlite3 *db, FILE *database_file);
