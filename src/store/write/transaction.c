#include "store/write/transaction.h"

#include "base/cleanup.h"
#include "base/interrupt.h"
#include "store/schema/schema.h"
#include "store/views/user_objects.h"

#include <errno.h>
#include <fcntl.h>

/*
 * auto_vacuum makes `remove` shrink the file, so no data of a removed trace stays in free pages;
 * secure_delete = FAST clears the rest without extra I/O. Setting auto_vacuum must be the file's
 * first write, and takes the write lock.
 */
static const char begin_new_file[] = "BEGIN; PRAGMA auto_vacuum = FULL;";

/* page_size affects only a new file, and must come first since the cache size depends on it. */
static const char settings[] =
	"PRAGMA page_size = 16384; PRAGMA secure_delete = FAST; PRAGMA cache_size = -16384;";

/* Steps are counted per statement, so this must be small for a long series of DDL to stop. */
#define STEPS_BETWEEN_POLLS 1000

static int check_interrupt(G_GNUC_UNUSED void *data)
{
	return interrupt_get_signal();
}

static bool create_file(struct transaction *transaction, GError **error)
{
	AUTO_CLOSE const int fd =
		open(transaction->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	transaction->created = fd >= 0;
	return fd >= 0 || errno == EEXIST ||
	       fail(error, "cannot create %s: %s", transaction->path, g_strerror(errno));
}

static bool acquire_write_lock(sqlite3 *db, GError **error)
{
	int64_t pages;

	if (sqlite3_db_readonly(db, "main") == 1)
		return fail(error, "%s is read-only", sqlite3_db_filename(db, "main"));
	if (!db_query_integer(db, "PRAGMA page_count", DB_NO_VALUES, &pages, error))
		return false;
	if (!db_exec(db, settings, error))
		return false;
	return db_exec(db, pages ? "BEGIN IMMEDIATE" : begin_new_file, error);
}

static bool was_deleted(const struct transaction *transaction)
{
	struct stat status;
	int moved = false;

	if (!transaction->db)
		return lstat(transaction->path, &status) && errno == ENOENT;
	sqlite3_file_control(transaction->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
	return moved;
}

/* Retries if a concurrent import that created the file fails and deletes it. */
static bool open_and_lock(struct transaction *transaction, enum db_access access, GError **error)
{
	for (;;) {
		g_autoptr(GError) cause = NULL;

		g_clear_pointer(&transaction->db, sqlite3_close_v2);
		if (access == DB_CREATE && !create_file(transaction, error))
			return false;
		transaction->db = db_open(transaction->path, access, &cause);

		const bool locked = transaction->db && acquire_write_lock(transaction->db, &cause);

		if ((access == DB_CREATE || locked) && was_deleted(transaction))
			continue;
		if (!locked)
			g_propagate_error(error, g_steal_pointer(&cause));
		return locked;
	}
}

static bool read_data_version(sqlite3 *db, int64_t *version, GError **error)
{
	return db_query_integer(db, "PRAGMA data_version", DB_NO_VALUES, version, error);
}

static bool prepare_for_changes(struct transaction *transaction, GError **error)
{
	/* An untrusted database's trigger could change the traces that are added later. */
	sqlite3_db_config(transaction->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_progress_handler(transaction->db, STEPS_BETWEEN_POLLS, check_interrupt, NULL);
	if (!schema_create(transaction->db, error))
		return false;
	transaction->user_objects = user_objects_list(transaction->db, error);
	return transaction->user_objects;
}

bool transaction_begin(struct transaction *transaction, const char *path, enum db_access access,
		       GError **error)
{
	*transaction = (struct transaction){ .path = g_strdup(path) };
	if (!open_and_lock(transaction, access, error))
		return false;
	if (!read_data_version(transaction->db, &transaction->data_version, error))
		return false;
	transaction->file = fopen(transaction->path, "re");
	if (!transaction->file)
		return fail(error, "%s: %s", transaction->path, g_strerror(errno));
	db_admit_readers_while_waiting(transaction->db, transaction->file);
	return prepare_for_changes(transaction, error);
}

static bool copy_database(sqlite3 *destination, sqlite3 *source, GError **error)
{
	sqlite3_backup *backup = sqlite3_backup_init(destination, "main", source, "main");

	if (!backup)
		return db_fail(destination, error);

	const int step_status = sqlite3_backup_step(backup, -1);

	if (sqlite3_backup_finish(backup))
		return db_fail(destination, error);
	return step_status == SQLITE_DONE || fail(error, "%s", sqlite3_errstr(step_status));
}

bool transaction_begin_copy(struct transaction *transaction, sqlite3 *source, GError **error)
{
	*transaction = (struct transaction){ .db = db_open_temporary(error) };
	if (!transaction->db)
		return false;
	if (!copy_database(transaction->db, source, error))
		return false;
	if (!db_exec(transaction->db, "BEGIN", error))
		return false;
	return prepare_for_changes(transaction, error);
}

bool transaction_begin_temporary(struct transaction *transaction, GError **error)
{
	*transaction = (struct transaction){ .db = db_open_temporary(error) };
	if (!transaction->db)
		return false;
	if (!db_exec(
		    transaction->db,
		    "PRAGMA page_size = 16384; PRAGMA cache_size = -65536; PRAGMA secure_delete = 0; BEGIN",
		    error))
		return false;
	return schema_create(transaction->db, error);
}

bool transaction_restrict(struct transaction *transaction, const struct stat *source,
			  GError **error)
{
	if (!transaction->path)
		return true;
	return db_mode_restrict(&transaction->mode_change,
				sqlite3_db_filename(transaction->db, "main"), source, error);
}

static bool check_file_identity(const struct transaction *transaction, GError **error)
{
	if (transaction->path && was_deleted(transaction))
		return db_fail_moved(transaction->db, error);
	return true;
}

bool transaction_commit(struct transaction *transaction, GError **error)
{
	if (!interrupt_check(error))
		return false;
	if (!check_file_identity(transaction, error))
		return false;
	if (transaction->user_objects &&
	    !user_objects_restore(transaction->db, transaction->user_objects, error))
		return false;
	sqlite3_progress_handler(transaction->db, 0, NULL, NULL);
	transaction->committed = db_exec(transaction->db, "COMMIT", error);
	if (!transaction->committed)
		return false;
	/* COMMIT may have waited for readers. */
	return check_file_identity(transaction, error);
}

/*
 * Deletes the file only under the lock and if it is empty, since another import may have used it.
 */
static void delete_new_file(const struct transaction *transaction)
{
	sqlite3 *db = transaction->db;
	int64_t version = 0;

	sqlite3_busy_handler(db, NULL, NULL);
	if (db_exec(db, "PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE", NULL) &&
	    db_query_integer(db, "PRAGMA user_version", DB_NO_VALUES, &version, NULL) && !version)
		unlink(transaction->path);
}

/*
 * Rolled-back pages stay in a write-ahead log until it is truncated. And since the rollback,
 * another import may have found the database private, and written private data to it.
 */
static bool restore_mode(const struct transaction *transaction)
{
	sqlite3 *db = transaction->db;
	int64_t checkpoint_blocked, data_version;

	sqlite3_busy_handler(db, NULL, NULL);
	if (!db_query_integer(db, "PRAGMA wal_checkpoint(TRUNCATE)", DB_NO_VALUES,
			      &checkpoint_blocked, NULL))
		return false;
	if (checkpoint_blocked)
		return false;
	if (!db_exec(db, "BEGIN IMMEDIATE", NULL))
		return false;
	if (!read_data_version(db, &data_version, NULL))
		return false;
	if (data_version != transaction->data_version)
		return false;
	return db_mode_restore(&transaction->mode_change, sqlite3_db_filename(db, "main"));
}

static void finish_mode_change(const struct transaction *transaction)
{
	const struct db_mode_change *change = &transaction->mode_change;

	if (transaction->committed)
		g_message("%s now has mode %03o, since private data was imported",
			  transaction->path, change->new_mode);
	else if (!restore_mode(transaction))
		g_message(
			"%s keeps mode %03o in place of %03o, since its files may hold private data",
			transaction->path, change->new_mode, change->old_mode);
}

/*
 * If writing the journal's header failed, the journal is not hot and a read leaves it. The rollback
 * of another write deletes it, under the proper lock.
 */
static void delete_stale_journal(sqlite3 *db)
{
	const char *path = sqlite3_db_filename(db, "main");

	/* A temporary database has no path. */
	if (!path || !*path)
		return;
	if (!g_file_test(sqlite3_filename_journal(path), G_FILE_TEST_EXISTS))
		return;
	sqlite3_busy_handler(db, NULL, NULL);
	db_exec(db, "BEGIN IMMEDIATE; PRAGMA user_version = 0", NULL);
	db_exec(db, "ROLLBACK", NULL);
}

void transaction_deinit(struct transaction *transaction)
{
	if (transaction->db && !transaction->committed) {
		sqlite3_progress_handler(transaction->db, 0, NULL, NULL);
		db_exec(transaction->db, "ROLLBACK", NULL);
		/* After a failed write, SQLite defers the rollback to the next read. */
		db_exec(transaction->db, "PRAGMA user_version", NULL);
		delete_stale_journal(transaction->db);
		if (transaction->created && !was_deleted(transaction))
			delete_new_file(transaction);
	}
	if (transaction->mode_change.old_mode && !was_deleted(transaction))
		finish_mode_change(transaction);
	sqlite3_close_v2(transaction->db);
	g_clear_pointer(&transaction->file, fclose);
	g_clear_pointer(&transaction->user_objects, g_ptr_array_unref);
	g_free(transaction->path);
}
