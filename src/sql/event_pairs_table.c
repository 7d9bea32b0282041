#include "sql/event_pairs_table.h"

#include "analysis/latency/event_pairs.h"
#include "sql/virtual_table.h"

enum pairs_column {
	PAIRS_ID,
	PAIRS_END_ID,
	PAIRS_TS,
	PAIRS_DUR,
	PAIRS_CPU,
	PAIRS_PID,
	PAIRS_TID,
	PAIRS_COMM,
	PAIRS_TRUNCATED,
	PAIRS_STACK_ID,
	PAIRS_FIRST_ARGUMENT,
};

enum pairs_argument {
	ARGUMENT_TRACE,
	ARGUMENT_BEGIN_EVENT,
	ARGUMENT_END_EVENT,
	ARGUMENT_KEY_FIELDS, /* optional */
	ARGUMENT_COUNT,
};

struct pairs_table {
	sqlite3_vtab base;
	sqlite3 *db;
};

struct pair_row {
	int64_t id, end_id, ts, dur, stack_id;
	const struct stored_task *task;
	int32_t cpu;
};

/* The cursor caches its rows, since a join repeats the scan for every outer row. */
struct pairs_cursor {
	sqlite3_vtab_cursor base;
	char *arguments[ARGUMENT_COUNT];
	struct trace *trace;
	GArray *rows; /* of struct pair_row, by id; NULL until loaded */
	size_t index;
};

static int connect_table(sqlite3 *db, G_GNUC_UNUSED void *data, G_GNUC_UNUSED int count,
			 G_GNUC_UNUSED const char *const *arguments, sqlite3_vtab **result,
			 G_GNUC_UNUSED char **message)
{
	const struct pairs_table table = { .db = db };
	const int status = sqlite3_declare_vtab(
		db, "CREATE TABLE x(id INTEGER, end_id INTEGER, ts TIMESTAMP INTEGER, "
		    "dur DURATION INTEGER, cpu INTEGER, pid INTEGER, tid INTEGER, comm TEXT, "
		    "truncated INTEGER, stack_id INTEGER, "
		    "trace HIDDEN, begin_event HIDDEN, end_event HIDDEN, key_fields HIDDEN)");

	if (!status)
		*result = g_memdup2(&table, sizeof(table));
	return status;
}

/* Passes the arguments to xFilter in their order. */
static int choose_index(sqlite3_vtab *table, sqlite3_index_info *info)
{
	const unsigned int required_mask = (1U << ARGUMENT_KEY_FIELDS) - 1;
	unsigned int given_mask = 0, usable_mask = 0;

	for (int i = 0; i < info->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
		const int argument = constraint->iColumn - PAIRS_FIRST_ARGUMENT;

		if (argument < 0 || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
			continue;
		given_mask |= 1U << argument;
		if (!constraint->usable || usable_mask & 1U << argument)
			continue;
		usable_mask |= 1U << argument;
		info->aConstraintUsage[i] =
			(struct sqlite3_index_constraint_usage){ .argvIndex = argument + 1,
								 .omit = true };
	}
	if ((given_mask & required_mask) != required_mask)
		return virtual_table_fail(
			table, "event_pairs() takes a trace, a begin event and an end event");
	info->estimatedRows = 1000000;
	info->estimatedCost = (double)info->estimatedRows;
	return usable_mask == given_mask ? SQLITE_OK : SQLITE_CONSTRAINT;
}

static int open_cursor(G_GNUC_UNUSED sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
	*result = g_malloc0(sizeof(struct pairs_cursor));
	return SQLITE_OK;
}

static void clear_rows(struct pairs_cursor *cursor)
{
	g_clear_pointer(&cursor->rows, g_array_unref);
	g_clear_pointer(&cursor->trace, trace_close);
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct pairs_cursor *cursor = (struct pairs_cursor *)base;

	clear_rows(cursor);
	for (size_t i = 0; i < ARGUMENT_COUNT; i++)
		g_free(cursor->arguments[i]);
	g_free(cursor);
	return SQLITE_OK;
}

static void append_row(void *rows, const struct span_row *span, int64_t end_id)
{
	const struct pair_row row = { .id = span->id,
				      .end_id = end_id,
				      .ts = span->ts,
				      .dur = span->dur,
				      .stack_id = span->stack_id,
				      .task = span->task,
				      .cpu = span->cpu };

	g_array_append_val(rows, row);
}

static int compare_ids(const void *left, const void *right)
{
	const struct pair_row *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static bool load_rows(struct pairs_cursor *cursor, GError **error)
{
	const struct pairs_table *table = (struct pairs_table *)cursor->base.pVtab;
	const struct pair_request request = { .begin_event =
						      cursor->arguments[ARGUMENT_BEGIN_EVENT],
					      .end_event = cursor->arguments[ARGUMENT_END_EVENT],
					      .key_fields =
						      cursor->arguments[ARGUMENT_KEY_FIELDS] };
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct pair_row));

	clear_rows(cursor);
	cursor->trace = trace_open(table->db, cursor->arguments[ARGUMENT_TRACE], error);
	if (!cursor->trace)
		return false;
	if (!event_pairs_visit(cursor->trace, &request, append_row, rows, error))
		return false;
	g_array_sort(rows, compare_ids);
	cursor->rows = g_steal_pointer(&rows);
	return true;
}

static int start_scan(sqlite3_vtab_cursor *base, G_GNUC_UNUSED int plan,
		      G_GNUC_UNUSED const char *plan_text, int count, sqlite3_value **arguments)
{
	struct pairs_cursor *cursor = (struct pairs_cursor *)base;
	g_autoptr(GError) error = NULL;

	for (int i = 0; i < count; i++) {
		const char *text = (const char *)sqlite3_value_text(arguments[i]) ?: "";

		if (!g_strcmp0(text, cursor->arguments[i]))
			continue;
		clear_rows(cursor);
		g_free(cursor->arguments[i]);
		cursor->arguments[i] = g_strdup(text);
	}
	cursor->index = 0;
	if (cursor->rows)
		return SQLITE_OK;
	if (!load_rows(cursor, &error))
		return virtual_table_fail(base->pVtab, error->message);
	return SQLITE_OK;
}

static int advance_cursor(sqlite3_vtab_cursor *base)
{
	((struct pairs_cursor *)base)->index++;
	return SQLITE_OK;
}

static int is_past_end(sqlite3_vtab_cursor *base)
{
	const struct pairs_cursor *cursor = (struct pairs_cursor *)base;

	return !cursor->rows || cursor->index >= cursor->rows->len;
}

static struct value get_column_value(const struct pair_row *row, enum pairs_column column)
{
	switch (column) {
	case PAIRS_ID:
		return value_integer(row->id);
	case PAIRS_END_ID:
		return value_integer_or_null(row->end_id, row->end_id);
	case PAIRS_TS:
		return value_integer(row->ts);
	case PAIRS_DUR:
		return value_integer(row->dur);
	case PAIRS_CPU:
		return value_from_id(row->cpu);
	case PAIRS_PID:
		return value_from_id(row->task->thread->pid);
	case PAIRS_TID:
		return value_from_id(row->task->thread->tid);
	case PAIRS_COMM:
		return value_text(row->task->comm);
	case PAIRS_TRUNCATED:
		return value_integer(!row->end_id);
	default:
		return value_integer_or_null(row->stack_id, row->stack_id);
	}
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct pairs_cursor *cursor = (struct pairs_cursor *)base;
	const struct pair_row *row = &g_array_index(cursor->rows, struct pair_row, cursor->index);

	if (column < PAIRS_FIRST_ARGUMENT)
		function_return(context, get_column_value(row, column));
	else
		function_return(context,
				value_text(cursor->arguments[column - PAIRS_FIRST_ARGUMENT]));
	return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	const struct pairs_cursor *cursor = (struct pairs_cursor *)base;

	*rowid = g_array_index(cursor->rows, struct pair_row, cursor->index).id;
	return SQLITE_OK;
}

int functions_event_pairs_register(struct open_traces *traces)
{
	static const sqlite3_module module = {
		.xConnect = connect_table,
		.xBestIndex = choose_index,
		.xDisconnect = virtual_table_free,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = start_scan,
		.xNext = advance_cursor,
		.xEof = is_past_end,
		.xColumn = read_column,
		.xRowid = read_rowid,
	};

	return open_traces_add_module(traces, "event_pairs", &module);
}
