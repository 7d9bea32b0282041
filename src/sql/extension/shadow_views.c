/*
 * CREATE VIRTUAL TABLE would compile each view, and scans the temp schema, so it is quadratic in
 * the number of event types. Rows inserted into the schema table are connected only when they are
 * used.
 */
#include "sql/extension/shadow_views.h"

#include "sql/view_table/view_table.h"
#include "store/views/timed_views.h"

static const char insert_sql[] =
	"INSERT INTO temp.sqlite_master (type, name, tbl_name, rootpage, sql) "
	"SELECT 'table', ?1, ?1, 0, printf('CREATE VIRTUAL TABLE \"%w\" USING " VIEW_TABLE_MODULE
	"', ?1)";

static GHashTable *load_temp_names(sqlite3 *db, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(db, "SELECT name FROM temp.sqlite_master", DB_NO_VALUES, error);

	if (!rows)
		return NULL;
	while (db_step(rows))
		g_hash_table_add(names, g_ascii_strdown(db_get_text(rows, 0), -1));
	return db_finish(rows, error) ? g_steal_pointer(&names) : NULL;
}

static bool insert_tables(sqlite3 *db, const GArray *views, GError **error)
{
	g_autoptr(GHashTable) temp_names = load_temp_names(db, error);

	if (!temp_names)
		return false;

	g_autoptr(sqlite3_stmt) insert = db_prepare(db, insert_sql, DB_NO_VALUES, error);

	if (!insert)
		return false;
	for (size_t i = 0; i < views->len; i++) {
		const char *name = g_array_index(views, struct timed_view, i).name;
		g_autofree char *lowercase_name = g_ascii_strdown(name, -1);

		if (g_hash_table_contains(temp_names, lowercase_name))
			continue;
		sqlite3_bind_text(insert, 1, name, -1, SQLITE_STATIC);
		db_step(insert);
		if (!db_finish(insert, error))
			return false;
	}
	return true;
}

static bool write_temp_schema(sqlite3 *db, const GArray *views, GError **error)
{
	const int64_t last_rowid = sqlite3_last_insert_rowid(db);
	int defensive = 0, writable = 0;

	sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, -1, &defensive);
	sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, -1, &writable);
	sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);

	bool written = insert_tables(db, views, error);

	if (written)
		written = db_exec(db, "PRAGMA writable_schema = RESET", error);
	sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, writable, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, defensive, NULL);
	sqlite3_set_last_insert_rowid(db, last_rowid);
	return written;
}

bool shadow_all_views(sqlite3 *db, GError **error)
{
	int64_t query_only;

	if (!db_query_integer(db, "PRAGMA query_only", DB_NO_VALUES, &query_only, error))
		return false;
	/* That setting forbids temporary tables too. */
	if (query_only)
		return true;
	if (view_table_register(db, NULL))
		return db_fail(db, error);

	g_autoptr(GArray) views = timed_views_load(db, NULL, error);

	return views && write_temp_schema(db, views, error);
}
