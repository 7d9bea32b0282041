#include "store/read/stored_faults.h"

static bool load_error_codes(struct stored_faults *faults, const struct trace *trace,
			     GError **error)
{
	g_autofree char *sql = table_format_select(&fault_codes_spec, "WHERE trace_id = ?");
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(trace->db, sql, DB_VALUES(value_integer(trace->id)), error);

	if (!rows)
		return false;
	while (db_step(rows)) {
		const uint64_t code = (uint64_t)db_get_integer(rows, COL_FAULT_CODE_CODE);
		const char *name = db_get_text(rows, COL_FAULT_CODE_ACCESS);

		for (enum fault_access access = ACCESS_READ; access <= ACCESS_EXEC; access++) {
			if (!g_strcmp0(name, fault_access_names[access]))
				idmap_put(&faults->access_by_code, code, access);
		}
	}
	return db_finish(rows, error);
}

bool stored_faults_init(struct stored_faults *faults, const struct trace *trace, GError **error)
{
	g_autofree char *sql =
		table_format_select(&faults_spec, "WHERE id BETWEEN ?1 AND ?2 ORDER BY id");

	*faults = (struct stored_faults){ .rows = trace_prepare(trace, SPACE_ROWS, sql, error) };
	if (!faults->rows)
		return false;
	faults->has_row = db_step(faults->rows);
	return load_error_codes(faults, trace, error);
}

void stored_faults_deinit(struct stored_faults *faults)
{
	idmap_deinit(&faults->access_by_code);
	g_clear_pointer(&faults->rows, sqlite3_finalize);
}

struct fault_result stored_faults_read_result(struct stored_faults *faults,
					      const struct fault_type *type, int64_t id)
{
	sqlite3_stmt *row = faults->rows;

	while (faults->has_row && db_get_integer(row, COL_FAULT_ID) < id)
		faults->has_row = db_step(row);
	if (!faults->has_row || db_get_integer(row, COL_FAULT_ID) != id)
		return (struct fault_result){ .outcome = type->outcome };
	return (struct fault_result){
		.outcome = fault_outcome_from_stored(db_get_integer(row, COL_FAULT_OUTCOME)),
		.has_dur = !db_is_null(row, COL_FAULT_DUR),
		.dur = db_get_integer(row, COL_FAULT_DUR),
	};
}

bool stored_faults_finish(struct stored_faults *faults, GError **error)
{
	faults->has_row = false;
	return db_finish(faults->rows, error);
}

char *trace_list_fault_handler_frames(const struct trace *trace, GError **error)
{
	const struct id_range ids = trace->ranges[SPACE_FRAMES];
	g_autoptr(sqlite3_stmt) row = db_prepare(
		trace->db,
		"SELECT ifnull(group_concat(f.id), '') FROM _frames f JOIN _names n ON n.id = f.symbol "
		"WHERE f.id BETWEEN ? AND ? AND n.text = 'handle_mm_fault'",
		DB_VALUES(value_integer(ids.first), value_integer(ids.last)), error);

	if (!row)
		return NULL;
	if (!db_step(row)) {
		db_fail(trace->db, error);
		return NULL;
	}
	return g_strdup(db_get_text(row, 0));
}
