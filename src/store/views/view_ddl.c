#include "store/views/view_ddl.h"

#include <inttypes.h>

static bool delete_views(sqlite3 *db, const GPtrArray *names, GError **error)
{
	g_autoptr(GString) sql =
		g_string_new("DELETE FROM main.sqlite_schema WHERE type IN ('view', 'trigger') "
			     "AND tbl_name COLLATE NOCASE IN (");

	for (size_t i = 0; i < names->len; i++) {
		g_string_append(sql, i ? ", " : "");
		sql_append_literal(sql, names->pdata[i]);
	}
	g_string_append_c(sql, ')');
	return db_exec(db, sql->str, error);
}

static bool edit_schema(sqlite3 *db, const GPtrArray *dropped_names, const GArray *definitions,
			GError **error)
{
	int64_t version;

	if (!db_exec(db, "PRAGMA writable_schema = ON", error))
		return false;
	if (!delete_views(db, dropped_names, error))
		return false;
	for (size_t i = 0; i < definitions->len; i++) {
		const struct view_definition *view =
			&g_array_index(definitions, struct view_definition, i);

		if (!db_run(db, "INSERT INTO main.sqlite_schema VALUES ('view', ?1, ?1, 0, ?2)",
			    DB_VALUES(value_text(view->name), value_text(view->sql)), error))
			return false;
	}
	if (!db_query_integer(db, "PRAGMA schema_version", DB_NO_VALUES, &version, error))
		return false;

	/* A new version makes other connections reload the schema. */
	g_autofree char *set_version =
		g_strdup_printf("PRAGMA schema_version = %" PRId64, (version + 1) & INT32_MAX);

	return db_exec(db, set_version, error);
}

bool view_ddl_apply(sqlite3 *db, const GPtrArray *dropped_names, const GArray *definitions,
		    GError **error)
{
	if (!dropped_names->len && !definitions->len)
		return true;
	sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);

	const bool edited = edit_schema(db, dropped_names, definitions, error);

	sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	if (!edited)
		return false;
	/* Reloading parses each view, so an invalid one fails here and is never committed. */
	return db_exec(db,
		       "PRAGMA writable_schema = RESET; SELECT 1 FROM main.sqlite_schema LIMIT 0",
		       error);
}
