#include "store/db.h"

#include "base/interrupt.h"
#include "store/db_vfs.h"

bool db_fail_io(int extended_code, GError **error)
{
	g_autofree char *description = db_vfs_describe_failure(extended_code);

	return fail(error, "%s", description ? description : sqlite3_errstr(extended_code));
}

static bool fail_io(sqlite3 *db, GError **error)
{
	g_autofree char *description = db_vfs_describe_failure(sqlite3_extended_errcode(db));
	const char *path = sqlite3_db_filename(db, "main");
	const int number = sqlite3_errcode(db) == SQLITE_FULL ? 0 : sqlite3_system_errno(db);

	if (description)
		return fail(error, "%s", description);
	return fail(error, "%s at %s%s%s", sqlite3_errmsg(db),
		    path && *path ? path : "a temporary database", number ? ": " : "",
		    number ? g_strerror(number) : "");
}

/* SQLite's message names only the columns, so the user's unique indexes on the table are added. */
static bool fail_unique(sqlite3 *db, GError **error)
{
	g_autofree char *message = g_strdup(sqlite3_errmsg(db));
	g_autoptr(sqlite3_stmt) row = db_prepare(
		db,
		"SELECT group_concat(name, ', ') FROM sqlite_schema "
		"WHERE sql LIKE 'CREATE UNIQUE INDEX%' AND instr(?, ' ' || tbl_name || '.')",
		DB_VALUES(value_text(message)), NULL);

	if (row && db_step(row) && db_get_text(row, 0))
		return fail(error, "%s (unique indexes on that table: %s)", message,
			    db_get_text(row, 0));
	return fail(error, "%s", message);
}

bool db_fail_moved(sqlite3 *db, GError **error)
{
	return fail(error, "%s was deleted or replaced while the command ran",
		    sqlite3_db_filename(db, "main"));
}

bool db_fail(sqlite3 *db, GError **error)
{
	const int code = sqlite3_errcode(db);

	if (code == SQLITE_INTERRUPT || (code == SQLITE_BUSY && interrupt_get_signal()))
		return fail_with_code(error, ERROR_INTERRUPTED, "interrupted");
	if (code == SQLITE_IOERR || code == SQLITE_FULL)
		return fail_io(db, error);
	if (sqlite3_extended_errcode(db) == SQLITE_READONLY_DIRECTORY)
		return fail(error,
			    "the directory of %s is read-only, and a change needs a journal there",
			    sqlite3_db_filename(db, "main"));
	if (sqlite3_extended_errcode(db) == SQLITE_READONLY_DBMOVED)
		return db_fail_moved(db, error);
	if (code == SQLITE_CANTOPEN && sqlite3_system_errno(db))
		return fail(error, "%s: %s", sqlite3_errmsg(db),
			    g_strerror(sqlite3_system_errno(db)));
	if (sqlite3_extended_errcode(db) == SQLITE_CONSTRAINT_UNIQUE)
		return fail_unique(db, error);
	if (code == SQLITE_CORRUPT)
		return fail(error, "the database is damaged; import the recordings into a new one");
	return fail(error, "%s", sqlite3_errmsg(db));
}

bool db_exec(sqlite3 *db, const char *sql, GError **error)
{
	if (sqlite3_exec(db, sql, NULL, NULL, NULL))
		return db_fail(db, error);
	return true;
}

static int bind(sqlite3_stmt *statement, int index, const struct value *value)
{
	switch (value->type) {
	case VALUE_INTEGER:
		return sqlite3_bind_int64(statement, index, value->integer);
	case VALUE_REAL:
		return sqlite3_bind_double(statement, index, value->real);
	case VALUE_TEXT:
		return sqlite3_bind_text64(statement, index, value->data, value->size,
					   SQLITE_TRANSIENT, SQLITE_UTF8);
	case VALUE_BLOB:
		return sqlite3_bind_blob64(statement, index, value->data, value->size,
					   SQLITE_TRANSIENT);
	default:
		return sqlite3_bind_null(statement, index);
	}
}

sqlite3_stmt *db_prepare(sqlite3 *db, const char *sql, const struct value *values, size_t count,
			 GError **error)
{
	g_autoptr(sqlite3_stmt) statement = NULL;
	int status = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);

	for (size_t i = 0; i < count && !status; i++)
		status = bind(statement, (int)i + 1, &values[i]);
	if (status) {
		db_fail(db, error);
		return NULL;
	}
	return g_steal_pointer(&statement);
}

bool db_finish(sqlite3_stmt *statement, GError **error)
{
	if (sqlite3_reset(statement))
		return db_fail(sqlite3_db_handle(statement), error);
	return true;
}

bool db_run(sqlite3 *db, const char *sql, const struct value *values, size_t count, GError **error)
{
	g_autoptr(sqlite3_stmt) statement = db_prepare(db, sql, values, count, error);

	if (!statement)
		return false;
	while (db_step(statement))
		;
	return db_finish(statement, error);
}

bool db_query_integer(sqlite3 *db, const char *sql, const struct value *values, size_t count,
		      int64_t *result, GError **error)
{
	g_autoptr(sqlite3_stmt) statement = db_prepare(db, sql, values, count, error);

	if (!statement)
		return false;
	*result = db_step(statement) ? sqlite3_column_int64(statement, 0) : 0;
	return db_finish(statement, error);
}

struct value db_get_value(sqlite3_stmt *statement, int column)
{
	return db_convert_value(sqlite3_column_value(statement, column));
}

struct value db_convert_value(sqlite3_value *cell)
{
	struct value value = { .type = VALUE_TEXT };

	switch (sqlite3_value_type(cell)) {
	case SQLITE_INTEGER:
		return value_integer(sqlite3_value_int64(cell));
	case SQLITE_FLOAT:
		return value_real(sqlite3_value_double(cell));
	case SQLITE_TEXT:
		value.data = (const char *)sqlite3_value_text(cell);
		break;
	case SQLITE_BLOB:
		value.type = VALUE_BLOB;
		value.data = sqlite3_value_blob(cell);
		break;
	default:
		return value_null();
	}
	value.size = sqlite3_value_bytes(cell);
	value.data = value.data ? value.data : "";
	return value;
}

static void append_quoted(GString *sql, const char *format, const char *text)
{
	char *quoted = sqlite3_mprintf(format, text);

	if (!quoted)
		g_error("out of memory");
	g_string_append(sql, quoted);
	sqlite3_free(quoted);
}

void sql_append_name(GString *sql, const char *text)
{
	append_quoted(sql, "\"%w\"", text);
}

void sql_append_literal(GString *sql, const char *text)
{
	append_quoted(sql, "%Q", text);
}
