#include "store/db_open.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "store/db_vfs.h"
#include "store/pending_lock.h"
#include "store/schema/schema.h"

#include <errno.h>
#include <sys/stat.h>

#define BUSY_STEP_US 20000
#define QUIET_BUSY_STEPS 25

/* The busy handler. It has no timeout, since an import holds the lock for its whole duration. */
static int wait_for_lock(void *database_file, int attempts)
{
	/* At first new readers stay blocked, so that short overlapping reads cannot starve a
	 * writer. */
	if (database_file && attempts >= QUIET_BUSY_STEPS)
		pending_lock_release(fileno(database_file));
	if (attempts == QUIET_BUSY_STEPS)
		g_message("waiting for another program that is using the database");
	g_usleep(BUSY_STEP_US);
	return !interrupt_get_signal();
}

void db_admit_readers_while_waiting(sqlite3 *db, FILE *database_file)
{
	sqlite3_busy_handler(db, wait_for_lock, database_file);
}

/*
 * SQLite deletes the file that a journal names as its super-journal, at any path. A journal with
 * such a name ends in the journal magic number; tracedb never writes one.
 */
static bool check_journal(sqlite3 *db, GError **error)
{
	static const uint8_t magic[] = { 0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7 };
	const char *path = sqlite3_filename_journal(sqlite3_db_filename(db, "main"));
	AUTO_CLOSE const int fd = file_open_regular(path);
	uint8_t tail[sizeof(magic)];
	const off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);

	if (size < (off_t)sizeof(tail) ||
	    file_read_at(fd, tail, sizeof(tail), size - sizeof(tail)) != sizeof(tail) ||
	    memcmp(tail, magic, sizeof(magic)) != 0)
		return true;
	return fail(
		error,
		"%s refers to other files; if you trust it, let sqlite3 open the database once, and if not, delete it",
		path);
}

/*
 * Prevents an untrusted schema from accessing anything outside the file. SQLite before 3.42 does
 * not mark its JSON functions innocuous, so there views may call any function that is not direct-
 * only. Functions that load code or access files are direct-only, and are also disabled.
 */
static bool restrict_connection(sqlite3 *db, GError **error)
{
	const struct {
		int option, value;
	} settings[] = {
		{ SQLITE_DBCONFIG_DEFENSIVE, 1 },
		{ SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0 },
		{ SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0 },
		{ SQLITE_DBCONFIG_TRUSTED_SCHEMA, sqlite3_libversion_number() < 3042000 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
		if (sqlite3_db_config(db, settings[i].option, settings[i].value, NULL))
			return fail(error,
				    "SQLite %s cannot be configured for an untrusted database",
				    sqlite3_libversion());
	}
	return true;
}

/* An empty `path` creates a temporary database. */
static sqlite3 *open_connection(const char *path, GError **error)
{
	g_autoptr(sqlite3) db = NULL;

	if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
			    db_vfs_get_name())) {
		db_fail(db, error);
		return NULL;
	}
	sqlite3_busy_handler(db, wait_for_lock, NULL);
	return restrict_connection(db, error) ? g_steal_pointer(&db) : NULL;
}

sqlite3 *db_open_temporary(GError **error)
{
	return open_connection("", error);
}

sqlite3 *db_open(const char *path, enum db_access access, GError **error)
{
	struct stat status;

	if (stat(path, &status)) {
		fail(error, "%s: %s", path,
		     errno == ENOENT ? "no such database; 'tracedb import RECORDING' makes one"
				     : g_strerror(errno));
		return NULL;
	}
	/* SQLite treats a one-byte file as an empty database. */
	if (!S_ISREG(status.st_mode) || status.st_size == 1) {
		fail(error, "%s: not a database", path);
		return NULL;
	}
	if (euidaccess(path, R_OK) && errno == EACCES) {
		fail(error,
		     "%s: %s; its owner can share it with 'chmod a+r', in WAL mode together with its -wal and -shm files",
		     path, g_strerror(errno));
		return NULL;
	}

	/*
	 * An absolute path is never parsed as a URI or ":memory:". Readers also request write
	 * access, which SQLite grants if possible, because rolling back a killed import needs it.
	 */
	g_autofree char *directory = g_get_current_dir();
	g_autofree char *absolute = g_build_filename(*path == '/' ? "/" : directory, path, NULL);
	g_autoptr(sqlite3) db = open_connection(absolute, error);

	if (!db || !check_journal(db, error) || !schema_check(db, access == DB_CREATE, error)) {
		g_prefix_error(error, "%s: ", path);
		return NULL;
	}
	return g_steal_pointer(&db);
}
