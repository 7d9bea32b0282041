#include "store/schema/clock_offset_store.h"

static const char candidates_sql[] = {
#include "store/schema/clock_candidates.sql.inc"
};

bool clock_offset_store_add(sqlite3 *db, const struct stored_clock_offset *row, GError **error)
{
	return db_run(
		db, "INSERT INTO _clock_offsets VALUES (?1, ?2, ?3, ?4, ?5), (?2, ?1, -?3, ?4, ?5)",
		DB_VALUES(value_integer(row->trace_id), value_integer(row->reference_id),
			  value_integer(row->offset), row->uncertainty, value_text(row->method)),
		error);
}

GPtrArray *clock_offset_store_list_candidates(sqlite3 *db, const char *trace_name, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(db, candidates_sql, DB_VALUES(value_text(trace_name)), error);

	if (!rows)
		return NULL;
	while (db_step(rows))
		g_ptr_array_add(names, g_strdup(db_get_text(rows, 0)));
	return db_finish(rows, error) ? g_steal_pointer(&names) : NULL;
}

sqlite3_stmt *clock_offset_store_select(sqlite3 *db, int64_t trace_id, GError **error)
{
	return db_prepare(db,
			  "SELECT name, offset, uncertainty, method FROM _clock_offsets "
			  "JOIN _traces ON id = reference_id WHERE trace_id = ? ORDER BY id",
			  DB_VALUES(value_integer(trace_id)), error);
}
