#include "store/read/queries.h"

static const char user_symbols_sql[] = {
#include "store/read/user_symbols.sql.inc"
};

bool db_has_tick_timestamps(sqlite3 *db, bool *result, GError **error)
{
	int64_t ticks;

	if (!db_query_integer(db, "SELECT max(ticks) FROM _traces", DB_NO_VALUES, &ticks, error))
		return false;
	*result = ticks;
	return true;
}

bool db_has_trace_in_window(sqlite3 *db, int64_t from, int64_t to)
{
	int64_t found = 0;

	db_query_integer(db, "SELECT 1 FROM _traces WHERE last_ts >= ? AND first_ts <= ?",
			 DB_VALUES(value_integer(from), value_integer(to)), &found, NULL);
	return found;
}

GPtrArray *trace_list_incomplete_names(sqlite3 *db, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(sqlite3_stmt) rows = db_prepare(
		db,
		"SELECT t.name, p.kind FROM _problems p JOIN _traces t ON t.id = p.trace_id "
		"WHERE t.name NOT NULL AND p.kind NOT NULL ORDER BY t.id",
		DB_NO_VALUES, error);

	if (!rows)
		return NULL;
	while (db_step(rows)) {
		const char *name = db_get_text(rows, 0);

		if (names->len && !strcmp(names->pdata[names->len - 1], name))
			continue;
		if (diagnostic_is_incomplete(diagnostic_type_from_name(db_get_text(rows, 1))))
			g_ptr_array_add(names, g_strdup(name));
	}
	return db_finish(rows, error) ? g_steal_pointer(&names) : NULL;
}

char *trace_find_name_by_id(sqlite3 *db, enum id_space space, int64_t id, GError **error)
{
	g_autoptr(sqlite3_stmt) row = db_prepare(
		db,
		"SELECT name FROM _ranges CROSS JOIN _traces ON id = trace_id "
		"WHERE space = ? AND ? BETWEEN first AND last AND name NOT NULL ORDER BY last",
		DB_VALUES(value_text(id_space_get_table(space)->name), value_integer(id)), error);

	if (!row)
		return NULL;
	if (db_step(row))
		return g_strdup(db_get_text(row, 0));
	db_finish(row, error);
	return NULL;
}

bool trace_for_each_user_symbol(const struct trace *trace, user_symbol_fn *callback, void *data,
				GError **error)
{
	g_autoptr(sqlite3_stmt) rows = trace_prepare(trace, SPACE_FRAMES, user_symbols_sql, error);

	if (!rows)
		return false;
	while (db_step(rows)) {
		const char *dso = db_get_text(rows, 0);

		if (dso)
			callback(data, dso, db_get_text(rows, 1), db_get_text(rows, 2));
	}
	return db_finish(rows, error);
}

sqlite3_stmt *call_lookup_prepare(const struct trace *trace, const struct stored_type *type,
				  GError **error)
{
	g_autofree char *sql = g_strdup_printf("SELECT parent, frame, depth FROM %s WHERE id = ?",
					       type->layout->table);

	return db_prepare(trace->db, sql, DB_NO_VALUES, error);
}

bool call_lookup_read(sqlite3_stmt *lookup, int64_t id, struct stored_call *call)
{
	sqlite3_reset(lookup);
	sqlite3_bind_int64(lookup, 1, id);
	if (!db_step(lookup))
		return false;
	*call = (struct stored_call){
		.id = id,
		.parent = sqlite3_column_int64(lookup, 0),
		.frame = sqlite3_column_int64(lookup, 1),
		.depth = sqlite3_column_int64(lookup, 2),
	};
	return true;
}
