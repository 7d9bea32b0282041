/* tracedb's SQL functions, as an extension for any program that uses SQLite. */
#include "sql/extension/extension_api.h"
#include "sql/extension/shadow_views.h"
#include "sql/fault_diff_table.h"
#include "sql/functions.h"
#include "store/db.h"
#include "store/schema/format_version.h"

/* As in configure.ac. An older SQLite's table of routines may end before one that is used. */
#define OLDEST_SQLITE 3037000

SQLITE_EXTENSION_INIT1

__attribute__((visibility("default"))) int sqlite3_extension_init(sqlite3 *db, char **message,
								  const sqlite3_api_routines *api);

/* Returns 0 unless the main database is a tracedb database. */
static int read_format_version(sqlite3 *db)
{
	g_autoptr(sqlite3_stmt) row = db_prepare(
		db,
		"SELECT user_version FROM pragma_application_id(), pragma_user_version() "
		"WHERE application_id = ?",
		DB_VALUES(value_integer(DB_APPLICATION_ID)), NULL);

	return row && db_step(row) ? sqlite3_column_int(row, 0) : 0;
}

/* The functions read the private tables, and an extension must not change the file. */
static bool check_format_version(int version, char **message)
{
	if (!version || version == DB_FORMAT_VERSION)
		return true;
	*message = sqlite3_mprintf(
		"the database has format version %d, and this extension reads %d; %s", version,
		DB_FORMAT_VERSION,
		version < DB_FORMAT_VERSION ? "run 'tracedb info' on it to upgrade it"
					    : "install a newer tracedb");
	return false;
}

int sqlite3_extension_init(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
	SQLITE_EXTENSION_INIT2(api);
	if (sqlite3_libversion_number() < OLDEST_SQLITE) {
		*message =
			sqlite3_mprintf("tracedb needs SQLite 3.37, not %s", sqlite3_libversion());
		return SQLITE_ERROR;
	}

	const int version = read_format_version(db);
	g_autoptr(GError) error = NULL;

	if (!check_format_version(version, message))
		return SQLITE_ERROR;
	if (version && !shadow_all_views(db, &error)) {
		*message = sqlite3_mprintf("%s", error->message);
		return SQLITE_ERROR;
	}
	return functions_register(db) ?: fault_diff_register(db);
}
