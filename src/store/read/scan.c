#include "store/read/scan.h"

#include "base/heap.h"
#include "model/span_set.h"

#define MAX_READ_AHEAD_TYPES 2 /* each takes a thread, a connection and some MiB */

/* The columns that every scan reads, as indexes for scan_get_integer(). */
enum {
	OWN_ID = -SCAN_OWN_COLUMNS,
	OWN_TS,
	OWN_CTX
};

struct scan {
	struct trace *trace;
	const struct filter *filter;
	struct time_window window;
	const struct span_set *spans; /* may be NULL */
	struct id_range ids;
	bool *selected_tasks;
	GPtrArray *rows; /* of struct scan_row, one for each type */
	struct heap heap;
	size_t last_found; /* index in `rows` of the last result of scan_find() */
	GError *failure;
	unsigned int read_ahead_budget; /* number of further types that may use read-ahead */
	bool includes_duplicates;
	bool started;
	bool damaged;
};

bool scan_get_window_ids(const struct trace *trace, struct time_window window, struct id_range *ids,
			 GError **error)
{
	const struct id_range all = trace->ranges[SPACE_ROWS];
	int64_t before = 0;

	*ids = all;
	if (window.from != INT64_MIN &&
	    !db_query_integer(trace->db,
			      "SELECT max(id) FROM _times WHERE id BETWEEN ? AND ? AND max_ts < ?",
			      DB_VALUES(value_integer(all.first), value_integer(all.last),
					value_integer(window.from)),
			      &before, error))
		return false;
	ids->first = MAX(all.first, before + 1);
	return window.to == INT64_MAX ||
	       db_query_integer(
		       trace->db,
		       "SELECT max(id) FROM _times WHERE id BETWEEN ? AND ? AND min_ts <= ?",
		       DB_VALUES(value_integer(all.first), value_integer(all.last),
				 value_integer(window.to)),
		       &ids->last, error);
}

static void row_destroy(void *row)
{
	sqlite3_finalize(((struct scan_row *)row)->statement);
	read_ahead_destroy(((struct scan_row *)row)->ahead);
	g_free(row);
}

struct scan *scan_create(struct trace *trace, const struct filter *filter, GError **error)
{
	g_autoptr(Scan) scan = g_new0(struct scan, 1);

	scan->trace = trace;
	scan->filter = filter;
	scan->window = filter_get_window(filter, trace->first_ts);
	scan->spans = filter_get_spans(filter, trace);
	scan->rows = g_ptr_array_new_with_free_func(row_destroy);
	if (!trace_load_threads(trace, error) ||
	    !scan_get_window_ids(trace, scan->window, &scan->ids, error))
		return NULL;
	scan->selected_tasks = g_new(bool, trace->task_count);
	for (size_t i = 0; i < trace->task_count; i++) {
		const struct stored_task *task = &trace->tasks[i];

		scan->selected_tasks[i] =
			filter_has_task(filter, task->thread->pid, task->thread->tid, task->comm);
	}
	return g_steal_pointer(&scan);
}

void scan_destroy(struct scan *scan)
{
	if (!scan)
		return;
	heap_deinit(&scan->heap);
	g_ptr_array_unref(scan->rows);
	g_clear_error(&scan->failure);
	g_free(scan->selected_tasks);
	g_free(scan);
}

void scan_set_id_range(struct scan *scan, struct id_range ids)
{
	scan->ids =
		(struct id_range){ MAX(scan->ids.first, ids.first), MIN(scan->ids.last, ids.last) };
}

void scan_include_duplicates(struct scan *scan)
{
	scan->includes_duplicates = true;
}

void scan_enable_read_ahead(struct scan *scan)
{
	scan->read_ahead_budget = MAX_READ_AHEAD_TYPES;
}

static bool is_in_spans(const struct scan *scan, const struct scan_row *row)
{
	const struct span_owner owner = { .tid = row->task->thread->tid, .cpu = row->context.cpu };

	return row->type->role == ROLE_LOSS || span_set_contains(scan->spans, owner, row->ts);
}

bool scan_matches_filter(const struct scan *scan, const struct scan_row *row)
{
	if (row->context.duplicate && !scan->includes_duplicates)
		return false;
	if (scan->spans && !is_in_spans(scan, row))
		return false;
	return (scan->selected_tasks[row->task->index] || row->type->role == ROLE_LOSS) &&
	       time_window_contains(scan->window, row->ts, row->ts || !row->type->sampled) &&
	       (!scan->filter || !scan->filter->cpus ||
		filter_has_cpu(scan->filter, row->context.cpu));
}

static bool step_row(struct scan *scan, struct scan_row *row)
{
	GError **failure = scan->failure ? NULL : &scan->failure;

	if (row->ahead) {
		const int64_t *words = read_ahead_next(row->ahead, failure);

		row->values = words ? words + 1 : NULL;
		return words;
	}
	if (db_step(row->statement))
		return true;
	db_finish(row->statement, failure);
	return false;
}

static bool advance_to_match(struct scan *scan, struct scan_row *row)
{
	const struct trace *trace = scan->trace;

	while (step_row(scan, row)) {
		row->ts = scan_get_integer(row, OWN_TS);
		row->context = row_context_unpack(scan_get_integer(row, OWN_CTX));
		row->task = trace_find_task_by_id(trace, row->context.task_id);
		if (!row->task) {
			scan->damaged = true;
			break;
		}
		if (scan_matches_filter(scan, row)) {
			row->id = scan_get_integer(row, OWN_ID);
			return true;
		}
	}
	row->id = INT64_MAX;
	return false;
}

bool scan_add(struct scan *scan, const struct stored_type *type, const char *const *columns,
	      void *tag, GError **error)
{
	return scan_add_where(scan, type, columns, NULL, tag, error);
}

/* Returns the SQL expression of each column to read. */
static GPtrArray *build_select_list(const struct layout *layout, const char *const *columns,
				    bool *has_text)
{
	GPtrArray *list = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(list, g_strdup("id"));
	g_ptr_array_add(list, g_strdup("ts"));
	g_ptr_array_add(list, g_strdup("ctx"));
	for (; columns && *columns; columns++) {
		const struct layout_column *column = layout_find(layout, *columns);
		GString *sql = g_string_new(column ? "" : "NULL");

		if (column)
			sql_append_name(sql, *columns);
		*has_text |= column && (column->type == COLUMN_TEXT || column->type == COLUMN_BLOB);
		g_ptr_array_add(list, g_string_free(sql, FALSE));
	}
	return list;
}

/* SQLite flattens the two SELECTs, and skips the table if the condition is constant false. */
static sqlite3_stmt *prepare_select(const struct scan *scan, const char *table,
				    const GPtrArray *list, const struct scan_condition *condition,
				    GError **error)
{
	g_autoptr(GString) sql = g_string_new("SELECT");

	for (size_t i = 0; condition && i < list->len; i++)
		g_string_append_printf(sql, " \"#%zu\"%s", i,
				       i + 1 < list->len ? "," : " FROM (SELECT");
	for (size_t i = 0; i < list->len; i++)
		g_string_append_printf(sql, "%s %s AS \"#%zu\"", i ? "," : "",
				       (const char *)list->pdata[i], i);
	g_string_append_printf(sql, "%s FROM %s r NOT INDEXED WHERE r.id BETWEEN ? AND ?",
			       condition ? condition->names : "", table);
	/* The newline ends any comment. */
	if (condition)
		g_string_append_printf(sql, ") WHERE (%s\n)", condition->test);
	return db_prepare(scan->trace->db, sql->str,
			  DB_VALUES(value_integer(scan->ids.first), value_integer(scan->ids.last)),
			  error);
}

/* Writes a bitmap of the NULL columns to words[0], followed by the values. */
static size_t pack_integers(sqlite3_value **values, size_t count, int64_t *words)
{
	int64_t nulls = 0;

	for (size_t i = 0; i < count; i++) {
		sqlite3_value *value = values[count - 1 - i];

		words[1 + i] = sqlite3_value_int64(value);
		if (!words[1 + i] && sqlite3_value_type(value) == SQLITE_NULL)
			nulls |= 1LL << i;
	}
	words[0] = nulls;
	return 1 + count;
}

bool scan_add_where(struct scan *scan, const struct stored_type *type, const char *const *columns,
		    const struct scan_condition *condition, void *tag, GError **error)
{
	if (!type->layout)
		return true;

	bool has_text = false;
	g_autoptr(GPtrArray) list = build_select_list(type->layout, columns, &has_text);
	struct scan_row *row = g_new(struct scan_row, 1);

	*row = (struct scan_row){ .type = type, .tag = tag, .sought = scan->ids.first };
	g_ptr_array_add(scan->rows, row);
	if (scan->read_ahead_budget && !has_text && !condition)
		row->ahead = read_ahead_create(
			scan->trace->db,
			&(struct read_ahead_source){ type->layout->table, list, scan->ids,
						     type->rows, pack_integers, 1 + list->len });
	if (row->ahead)
		scan->read_ahead_budget--;
	else if (!(row->statement =
			   prepare_select(scan, type->layout->table, list, condition, error)))
		return false;
	if (advance_to_match(scan, row))
		heap_push(&scan->heap, (struct heap_entry){ row->id, 0, row });
	return true;
}

const struct scan_row *scan_next(struct scan *scan)
{
	struct heap *heap = &scan->heap;

	if (scan->started && heap->count) {
		struct scan_row *row = heap->entries->item;

		if (!advance_to_match(scan, row))
			heap_pop(heap);
		else if (heap->count > 1)
			heap_rekey_top(heap, row->id);
	}
	scan->started = true;
	return heap->count && !scan->failure ? heap->entries->item : NULL;
}

static bool seek_row(struct scan *scan, struct scan_row *row, int64_t id)
{
	if (id < row->sought || id > row->id) {
		sqlite3_reset(row->statement);
		sqlite3_bind_int64(row->statement, 1, id);
		row->sought = id;
		advance_to_match(scan, row);
	}
	return row->id == id;
}

const struct scan_row *scan_find(struct scan *scan, int64_t id)
{
	for (size_t i = 0; id_range_contains(scan->ids, id) && i < scan->rows->len; i++) {
		const size_t index = (scan->last_found + i) % scan->rows->len;

		if (seek_row(scan, scan->rows->pdata[index], id)) {
			scan->last_found = index;
			return scan->rows->pdata[index];
		}
	}
	return NULL;
}

void scan_close_cursors(struct scan *scan)
{
	for (size_t i = 0; i < scan->rows->len; i++) {
		struct scan_row *row = scan->rows->pdata[i];

		sqlite3_reset(row->statement);
		row->sought = INT64_MAX;
	}
}

bool scan_finish(struct scan *scan, GError **error)
{
	if (scan->failure) {
		g_propagate_error(error, g_error_copy(scan->failure));
		return false;
	}
	return !scan->damaged || trace_fail_damaged(scan->trace, error);
}
