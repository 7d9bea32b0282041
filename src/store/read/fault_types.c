#include "store/read/fault_types.h"

#include "model/filter_match.h"

static const struct stored_type *find_type_by_table(const struct trace *trace, int64_t table_id)
{
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (type->layout && type->layout->id == table_id && type->layout->fault)
			return type;
	}
	return NULL;
}

static struct fault_type read_fault_type(const struct trace *trace, sqlite3_stmt *row)
{
	return (struct fault_type){
		.type = find_type_by_table(trace, db_get_integer(row, COL_FAULT_TYPE_TABLE_ID)),
		.recorded_modes =
			db_get_integer(row, COL_FAULT_TYPE_RECORDED_MODES) & FAULT_MODE_ALL,
		.counted_modes = db_get_integer(row, COL_FAULT_TYPE_COUNTED_MODES) & FAULT_MODE_ALL,
		.outcome = fault_outcome_from_stored(db_get_integer(row, COL_FAULT_TYPE_OUTCOME)),
		.only_counts = db_get_integer(row, COL_FAULT_TYPE_ONLY_COUNTS),
		.kernel_floor = (uint64_t)db_get_integer(row, COL_FAULT_TYPE_KERNEL_FLOOR),
		.code_mask = db_get_integer(row, COL_FAULT_TYPE_CODE_MASK),
	};
}

GArray *fault_types_load(const struct trace *trace, const struct filter *filter, GError **error)
{
	g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(struct fault_type));
	g_autofree char *sql =
		table_format_select(&fault_types_spec, "WHERE trace_id = ? ORDER BY rank");
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(trace->db, sql, DB_VALUES(value_integer(trace->id)), error);
	bool has_excluded_type = false;

	if (!rows)
		return NULL;
	while (db_step(rows)) {
		const struct fault_type type = read_fault_type(trace, rows);

		if (!type.type) {
			trace_fail_damaged(trace, error);
			return NULL;
		}
		if (filter_has_event(filter, type.type->system, type.type->name))
			g_array_append_val(types, type);
		else
			has_excluded_type = true;
	}
	if (!db_finish(rows, error))
		return NULL;
	if (has_excluded_type)
		fault_types_assign_modes(types);
	return g_steal_pointer(&types);
}

void fault_types_assign_modes(GArray *types)
{
	/* The modes in which an earlier type already counts the minor and the major faults. */
	unsigned int minor_modes = 0, major_modes = 0;

	for (size_t i = 0; i < types->len; i++) {
		struct fault_type *type = fault_types_get(types, i);
		const bool has_minors = type->type->layout->fault != FAULT_MAJOR;
		const bool has_majors = type->type->layout->fault != FAULT_MINOR;

		type->counted_modes = type->recorded_modes;
		if (has_minors)
			type->counted_modes &= ~minor_modes;
		if (has_majors)
			type->counted_modes &= ~major_modes;
		if (has_minors)
			minor_modes |= type->counted_modes;
		if (has_majors)
			major_modes |= type->counted_modes;
	}
}

enum fault_mode fault_type_get_mode(const struct fault_type *type, const struct frame *frame)
{
	const struct layout *layout = type->type->layout;

	if (layout_is_fault_tracepoint(layout))
		return layout->fault == FAULT_KERNEL ? FAULT_MODE_KERNEL : FAULT_MODE_USER;
	return frame->context == CONTEXT_KERNEL ? FAULT_MODE_KERNEL : FAULT_MODE_USER;
}
