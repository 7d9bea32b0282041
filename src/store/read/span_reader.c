#include "store/read/span_reader.h"

#include "store/schema/row_context.h"

static const char span_rows_sql[] = {
#include "store/read/span_rows.sql.inc"
};

enum span_column {
	SPAN_COLUMN_ID,
	SPAN_COLUMN_TS,
	SPAN_COLUMN_DUR,
	SPAN_COLUMN_CTX,
	SPAN_COLUMN_STACK,
	SPAN_COLUMN_TRUNCATION,
	SPAN_COLUMN_KIND,
	SPAN_COLUMN_NAME,
	SPAN_COLUMN_RESULT,
};

static bool decode_row(const struct trace *trace, sqlite3_stmt *row, struct span_row *span,
		       GError **error)
{
	const struct row_context context = row_context_unpack(db_get_integer(row, SPAN_COLUMN_CTX));

	*span = (struct span_row){
		.id = db_get_integer(row, SPAN_COLUMN_ID),
		.ts = db_get_integer(row, SPAN_COLUMN_TS),
		.dur = db_get_integer(row, SPAN_COLUMN_DUR),
		.task = trace_find_task_by_id(trace, context.task_id),
		.cpu = context.cpu,
		.stack_id = db_get_integer(row, SPAN_COLUMN_STACK),
		.truncation = (enum span_truncation)db_get_integer(row, SPAN_COLUMN_TRUNCATION),
		.kind = db_get_text(row, SPAN_COLUMN_KIND),
		.name = db_get_text(row, SPAN_COLUMN_NAME),
		.has_result = !db_is_null(row, SPAN_COLUMN_RESULT),
		.result = db_get_integer(row, SPAN_COLUMN_RESULT),
	};
	if (!span->task || !span->kind || span->dur < 0)
		return trace_fail_damaged(trace, error);
	return true;
}

bool span_rows_visit(struct trace *trace, const char *kind, struct time_window window,
		     span_row_callback *visit, void *state, GError **error)
{
	const struct id_range ids = trace->ranges[SPACE_ROWS];

	if (!trace_load_threads(trace, error))
		return false;

	g_autoptr(sqlite3_stmt) row = db_prepare(
		trace->db, span_rows_sql,
		DB_VALUES(value_integer(ids.first), value_integer(ids.last),
			  value_integer(window.from), value_integer(window.to), value_text(kind)),
		error);

	if (!row)
		return false;
	while (db_step(row)) {
		struct span_row span;

		if (!decode_row(trace, row, &span, error))
			return false;
		visit(state, &span);
	}
	return db_finish(row, error);
}
