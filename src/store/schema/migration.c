#include "store/schema/migration.h"

#include "store/schema/format_version.h"
#include "store/schema/layout.h"
#include "store/schema/version_1_views.h"

struct migration {
	int version; /* the format version that it produces */
	const char *sql;
	const char *const *new_tables; /* the tables that `sql` creates; NULL-terminated */
	bool (*convert_rows)(sqlite3 *db, GError **error); /* runs after `sql`; may be NULL */
};

static const char migration_2_sql[] = {
#include "store/schema/migration_2.sql.inc"
};

static const char call_times_sql[] = {
#include "store/schema/migration_2_call_times.sql.inc"
};

static bool convert_version_1_rows(sqlite3 *db, GError **error)
{
	g_autoptr(GPtrArray) layouts = layouts_load(db, 0, error);

	if (!layouts)
		return false;
	for (size_t i = 0; i < layouts->len; i++) {
		const struct layout *layout = layouts->pdata[i];

		if (layout->role != ROLE_CALL)
			continue;

		g_autoptr(GString) sql = g_string_new(call_times_sql);

		g_string_replace(sql, "$calls", layout->table, 0);
		if (!db_exec(db, sql->str, error))
			return false;
	}
	return version_1_views_record_sql(db, error);
}

/* In ascending order of version. */
static const struct migration migrations[] = {
	{
		.version = 2,
		.sql = migration_2_sql,
		.new_tables =
			(const char *const[]){ "_removed_ranges", "_boot_maps", "_clock_offsets",
					       "_interval_names", "_spans", "_block_requests",
					       "_syscalls", "_syscall_types", "_fault_types",
					       "_fault_codes", "_faults", "_thread_states",
					       "_thread_state_blocks", NULL },
		.convert_rows = convert_version_1_rows,
	},
};

G_STATIC_ASSERT(G_N_ELEMENTS(migrations) == DB_FORMAT_VERSION - 1);

bool migration_read_version(sqlite3 *db, int64_t *version, GError **error)
{
	return db_query_integer(db, "PRAGMA user_version", DB_NO_VALUES, version, error);
}

static bool rename_user_table(sqlite3 *db, const char *name, GError **error)
{
	g_autofree char *sql = g_strdup_printf("ALTER TABLE %s RENAME TO user%s", name, name);
	int64_t exists;

	if (!db_query_integer(
		    db, "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND lower(name) = ?",
		    DB_VALUES(value_text(name)), &exists, error))
		return false;
	if (!exists)
		return true;
	if (!db_exec(db, sql, error)) {
		g_prefix_error(error,
			       "cannot rename the table %s, whose name is now reserved: ", name);
		return false;
	}
	g_message("the table %s is renamed to user%s, since its name is now reserved", name, name);
	return true;
}

static bool apply_migration(sqlite3 *db, const struct migration *migration, GError **error)
{
	g_autofree char *set_version =
		g_strdup_printf("PRAGMA user_version = %d", migration->version);

	for (const char *const *name = migration->new_tables; *name; name++) {
		if (!rename_user_table(db, *name, error))
			return false;
	}
	if (!db_exec(db, migration->sql, error))
		return false;
	if (migration->convert_rows && !migration->convert_rows(db, error))
		return false;
	return db_exec(db, set_version, error);
}

bool migration_apply_all(sqlite3 *db, int64_t old_version, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(migrations); i++) {
		if (migrations[i].version <= old_version)
			continue;
		if (!apply_migration(db, &migrations[i], error))
			return false;
	}
	return true;
}
