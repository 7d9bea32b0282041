#include "import/upgrade.h"

#include "base/cleanup.h"
#include "import/clocks/clock_offsets.h"
#include "import/intervals.h"
#include "import/upgrade_duplicates.h"
#include "store/read/trace.h"
#include "store/schema/format_version.h"
#include "store/schema/migration.h"
#include "store/views/view_refresh.h"

#include <fcntl.h>
#include <inttypes.h>

static bool derive_version_2_rows(sqlite3 *db, GError **error)
{
	g_autoptr(GPtrArray) names = trace_list_names(db, error);

	if (!names)
		return false;
	for (size_t i = 0; i < names->len; i++) {
		if (!upgrade_mark_duplicates(db, names->pdata[i], error))
			return false;
		if (!intervals_derive(db, names->pdata[i], error))
			return false;
		if (!clock_offsets_derive(db, names->pdata[i], error))
			return false;
	}
	return true;
}

/* Steps that need the import layer belong between the migrations and the refresh of the views. */
static bool upgrade_contents(sqlite3 *db, int64_t old_version, GError **error)
{
	if (!migration_apply_all(db, old_version, error))
		return false;
	if (old_version < 2 && !derive_version_2_rows(db, error))
		return false;
	return views_refresh(db, error);
}

static bool upgrade_and_commit(struct transaction *transaction, const char *path,
			       int64_t old_version, GError **error)
{
	bool upgraded = upgrade_contents(transaction->db, old_version, error);

	if (upgraded)
		upgraded = transaction_commit(transaction, error);
	if (!upgraded)
		g_prefix_error(error, "cannot upgrade %s from format version %" PRId64 ": ", path,
			       old_version);
	return upgraded;
}

/* The version is read under the write lock, since another process may upgrade the file first. */
bool upgrade_begin_transaction(struct transaction *transaction, const char *path,
			       enum db_access access, GError **error)
{
	for (;;) {
		int64_t version;

		if (!transaction_begin(transaction, path, access, error))
			return false;
		if (!migration_read_version(transaction->db, &version, error))
			return false;
		if (version == DB_FORMAT_VERSION)
			return true;
		if (!upgrade_and_commit(transaction, path, version, error))
			return false;
		g_message("%s: upgraded from format version %" PRId64 " to %d", path, version,
			  DB_FORMAT_VERSION);
		transaction_deinit(transaction);
	}
}

static bool upgrade_file(const char *path, GError **error)
{
	CLEANUP(transaction_deinit) struct transaction transaction = { 0 };

	return upgrade_begin_transaction(&transaction, path, DB_WRITE, error);
}

/* A change also needs a journal in the file's directory. */
static bool is_writable(sqlite3 *db)
{
	g_autofree char *directory = g_path_get_dirname(sqlite3_db_filename(db, "main"));

	return !sqlite3_db_readonly(db, "main") &&
	       !faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS);
}

static sqlite3 *upgrade_copy(sqlite3 *source, const char *path, GError **error)
{
	CLEANUP(transaction_deinit) struct transaction transaction;
	int64_t version;

	if (!transaction_begin_copy(&transaction, source, error)) {
		g_prefix_error(error, "cannot copy %s to upgrade it: ", path);
		return NULL;
	}
	if (!migration_read_version(transaction.db, &version, error))
		return NULL;
	if (!upgrade_and_commit(&transaction, path, version, error))
		return NULL;
	g_message("%s is read-only, so a temporary copy is upgraded from format version %" PRId64
		  " to %d",
		  path, version, DB_FORMAT_VERSION);
	return g_steal_pointer(&transaction.db);
}

sqlite3 *upgrade_open_database(const char *path, enum db_access access, GError **error)
{
	g_autoptr(sqlite3) db = db_open(path, access, error);
	int64_t version;

	if (!db || !migration_read_version(db, &version, error))
		return NULL;
	if (version == DB_FORMAT_VERSION)
		return g_steal_pointer(&db);
	if (access == DB_READ && !is_writable(db))
		return upgrade_copy(db, path, error);
	g_clear_pointer(&db, sqlite3_close_v2);
	if (!upgrade_file(path, error))
		return NULL;
	return db_open(path, access, error);
}
