/* An atomic change to a database, which is rolled back after an error or a kill. */
#pragma once

#include "store/db_open.h"
#include "store/write/db_mode.h"

#include <sys/stat.h>

struct transaction {
	sqlite3 *db;
	char *path;   /* NULL for a temporary database */
	FILE *file;   /* `path`, for db_admit_readers_while_waiting() */
	bool created; /* this transaction created the file, and deletes it unless it commits */
	bool committed;
	GPtrArray *user_objects; /* snapshot from the start; NULL in a new temporary database */
	struct db_mode_change mode_change;
	int64_t data_version; /* PRAGMA data_version, which other connections' commits change */
};

/* Waits for any other writer. With DB_CREATE, a missing database is created with mode 600. */
bool transaction_begin(struct transaction *transaction, const char *path, enum db_access access,
		       GError **error);

/* Begins a transaction in a new database that is deleted when it is closed. */
bool transaction_begin_temporary(struct transaction *transaction, GError **error);

/* Begins a transaction in a copy of `source` that is deleted when it is closed. */
bool transaction_begin_copy(struct transaction *transaction, sqlite3 *source, GError **error);

/*
 * Makes the database unreadable to users who cannot read the file `source`. Call it before any
 * thread writes that file's data. A rollback restores the mode.
 */
bool transaction_restrict(struct transaction *transaction, const struct stat *source,
			  GError **error);

/* Fails if the file was deleted or replaced meanwhile. Leaves the connection open. */
bool transaction_commit(struct transaction *transaction, GError **error);

/* Rolls back unless committed, and closes `db` unless the caller has set it to NULL. */
void transaction_deinit(struct transaction *transaction);
