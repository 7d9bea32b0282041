#include "store/schema/schema.h"

#include "store/schema/format_version.h"

static const char schema[] = {
#include "store/schema/schema.sql.inc"
};

bool schema_create(sqlite3 *db, GError **error)
{
	g_autofree char *set_header =
		g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
				DB_APPLICATION_ID, DB_FORMAT_VERSION);
	int64_t version;

	if (!db_query_integer(db, "PRAGMA user_version", DB_NO_VALUES, &version, error))
		return false;
	if (version)
		return true;
	if (!db_exec(db, schema, error))
		return false;
	return db_exec(db, set_header, error);
}

static bool fail_first_read(sqlite3 *db, GError **error)
{
	if (sqlite3_errcode(db) == SQLITE_NOTADB)
		return fail(error, "not a database; to read a recording, use 'tracedb import'");
	/* Only in WAL mode does a read create files. */
	if (sqlite3_extended_errcode(db) == SQLITE_READONLY_DIRECTORY)
		return fail(
			error,
			"it is in WAL mode, in which a reader needs a writable directory; copy it, or have its owner run 'PRAGMA journal_mode = DELETE'");
	return db_fail(db, error);
}

/* Uses one statement, so that a concurrent import cannot change the values between reads. */
static bool check_identity(sqlite3 *db, bool may_be_empty, GError **error)
{
	g_autoptr(sqlite3_stmt) row = db_prepare(
		db,
		"SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema) "
		"FROM pragma_application_id(), pragma_user_version()",
		DB_NO_VALUES, NULL);

	if (!row || !db_step(row))
		return fail_first_read(db, error);

	const int application_id = sqlite3_column_int(row, 0), version = sqlite3_column_int(row, 1);

	if (application_id == DB_APPLICATION_ID)
		return version <= DB_FORMAT_VERSION ||
		       fail(error,
			    "written by a newer tracedb (format %d; this one reads up to %d)",
			    version, DB_FORMAT_VERSION);
	if (application_id || version || sqlite3_column_int(row, 2))
		return fail(error, "another program's SQLite database; choose another with -d");
	return may_be_empty || fail(error, "holds no traces; use 'tracedb import' first");
}

static bool is_private_table(const char *name)
{
	static const char *const tables[] = { "_traces",
					      "_ranges",
					      "_removed_ranges",
					      "_tables",
					      "_kinds",
					      "_times",
					      "_threads",
					      "_tasks",
					      "_names",
					      "_frames",
					      "_stacks",
					      "_mappings",
					      "_problems",
					      "_boot_maps",
					      "_clock_offsets",
					      "_kallsyms_files",
					      "_kallsyms",
					      "_views",
					      "_indexes",
					      "_interval_names",
					      "_spans",
					      "_block_requests",
					      "_syscalls",
					      "_syscall_types",
					      "_fault_types",
					      "_fault_codes",
					      "_faults",
					      "_thread_states",
					      "_thread_state_blocks",
					      NULL };

	return g_str_has_prefix(name, "_rows_") || g_strv_contains(tables, name);
}

/*
 * tracedb's SQL functions read the private tables. A view, virtual table or generated column under
 * such a name could call those functions, and so recurse infinitely.
 */
static bool check_tables(sqlite3 *db, GError **error)
{
	g_autoptr(sqlite3_stmt) computed = db_prepare(
		db,
		"SELECT lower(name) FROM sqlite_schema s WHERE name GLOB '_*' AND "
		"(type = 'view' OR type = 'table' AND (NOT ifnull(rootpage, 0) OR sql LIKE '%(%AS%(%' "
		"AND EXISTS (SELECT 1 FROM pragma_table_xinfo(s.name) WHERE hidden)))",
		DB_NO_VALUES, error);

	if (!computed)
		return false;
	while (db_step(computed)) {
		if (is_private_table(db_get_text(computed, 0)))
			return fail(
				error,
				"its private table %s was redefined; import the recordings into a new database",
				db_get_text(computed, 0));
	}
	return db_finish(computed, error);
}

bool schema_check(sqlite3 *db, bool may_be_empty, GError **error)
{
	if (!check_identity(db, may_be_empty, error))
		return false;
	return check_tables(db, error);
}
