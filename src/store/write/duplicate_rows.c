#include "store/write/duplicate_rows.h"

#include "store/schema/row_context.h"

bool duplicate_rows_mark(sqlite3 *db, const struct layout *layout, int64_t id, int64_t first_id,
			 GError **error)
{
	g_autofree char *mark =
		g_strdup_printf("UPDATE %s SET ctx = ctx | ? WHERE id = ?", layout->table);
	g_autofree char *copy_stack = g_strdup_printf(
		"UPDATE %s SET stack = (SELECT stack FROM %s WHERE id = ?) WHERE id = ? AND stack IS NULL",
		layout->table, layout->table);

	if (!db_run(db, mark, DB_VALUES(value_integer(CTX_DUPLICATE_BIT), value_integer(id)),
		    error))
		return false;
	if (!layout->system)
		return true;
	return db_run(db, copy_stack, DB_VALUES(value_integer(id), value_integer(first_id)), error);
}

bool duplicate_rows_merge_types(const struct trace *trace, const struct stored_type *type,
				int64_t duplicate_count, GError **error)
{
	static const char update[] =
		"UPDATE _kinds SET (records, rows, stacks) = (SELECT sum(records), sum(rows) - ?3, "
		"max(stacks) FROM _kinds WHERE trace_id = ?1 AND table_id = ?2) "
		"WHERE id = (SELECT min(id) FROM _kinds WHERE trace_id = ?1 AND table_id = ?2)";
	static const char delete[] =
		"DELETE FROM _kinds WHERE trace_id = ?1 AND table_id = ?2 "
		"AND id > (SELECT min(id) FROM _kinds WHERE trace_id = ?1 AND table_id = ?2)";
	const struct value trace_id = value_integer(trace->id);
	const struct value table_id = value_integer(type->layout->id);

	if (!db_run(trace->db, update,
		    DB_VALUES(trace_id, table_id, value_integer(duplicate_count)), error))
		return false;
	if (!db_run(trace->db, delete, DB_VALUES(trace_id, table_id), error))
		return false;
	return db_run(trace->db,
		      "DELETE FROM _problems WHERE trace_id = ? AND kind = 'repeated-event' "
		      "AND instr(detail, ' ' || ? || ':' || ? || ' ')",
		      DB_VALUES(trace_id, value_text(type->system), value_text(type->name)), error);
}
