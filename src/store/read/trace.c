#include "store/read/trace.h"

#include "base/suggestion.h"
#include "store/schema/boot_map_store.h"
#include "store/schema/kallsyms_store.h"

GPtrArray *trace_list_names(sqlite3 *db, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(db, "SELECT name FROM main._traces WHERE name NOT NULL ORDER BY id",
			   DB_NO_VALUES, error);

	while (rows && db_step(rows))
		g_ptr_array_add(names, g_strdup(db_get_text(rows, 0)));
	return rows && db_finish(rows, error) ? g_steal_pointer(&names) : NULL;
}

bool trace_find(sqlite3 *db, const char *name, int64_t *id, GError **error)
{
	/* An import stores a name with U+FFFD for each byte that is not UTF-8. */
	g_autofree char *stored_name = g_utf8_make_valid(name, -1);

	return db_query_integer(db, "SELECT id FROM _traces WHERE name = ?",
				DB_VALUES(value_text(stored_name)), id, error);
}

static bool fail_unknown_trace(sqlite3 *db, const char *name, GError **error)
{
	g_autoptr(GPtrArray) names = trace_list_names(db, error);
	struct suggestion suggestion = { .typed = name };

	if (!names)
		return false;
	for (size_t i = 0; i < names->len; i++)
		suggestion_add_candidate(&suggestion, names->pdata[i]);
	return fail(error, "no trace named '%s'%s", name,
		    suggestion.count ? suggestion_format(&suggestion)
				     : "; 'tracedb info' lists them");
}

/* Returns a copy that `trace` owns, or NULL. */
static const char *copy_text(struct trace *trace, sqlite3_stmt *row, int column)
{
	const char *text = db_get_text(row, column);

	return text ? g_string_chunk_insert(trace->strings, text) : NULL;
}

static int32_t get_id_or_unknown(sqlite3_stmt *row, int column)
{
	return db_is_null(row, column) ? UNKNOWN_ID : (int32_t)db_get_integer(row, column);
}

static void read_trace(struct trace *trace, sqlite3_stmt *row)
{
	trace->name = copy_text(trace, row, COL_TRACE_NAME);
	trace->path = copy_text(trace, row, COL_TRACE_PATH);
	trace->format = copy_text(trace, row, COL_TRACE_FORMAT) ?: "";
	trace->machine = copy_text(trace, row, COL_TRACE_ARCH);
	trace->kernel = copy_text(trace, row, COL_TRACE_KERNEL);
	trace->clock = copy_text(trace, row, COL_TRACE_CLOCK);
	trace->first_ts = db_get_integer(row, COL_TRACE_FIRST_TS);
	trace->last_ts = db_get_integer(row, COL_TRACE_LAST_TS);
	trace->hostname = copy_text(trace, row, COL_TRACE_HOSTNAME);
	trace->tool = copy_text(trace, row, COL_TRACE_TOOL);
	trace->command = copy_text(trace, row, COL_TRACE_COMMAND);
	trace->cpus = db_get_integer(row, COL_TRACE_CPUS);
	trace->ticks = db_get_integer(row, COL_TRACE_TICKS);
	trace->time_offset = db_get_integer(row, COL_TRACE_TIME_OFFSET);
	trace->big_endian = db_get_integer(row, COL_TRACE_BIG_ENDIAN);
	trace->long_size = db_get_integer(row, COL_TRACE_LONG_SIZE) == 4 ? 4 : 8;
	trace->printk_text = copy_text(trace, row, COL_TRACE_PRINTK_FORMATS);
	trace->size = db_get_integer(row, COL_TRACE_SIZE);
	trace->digest = copy_text(trace, row, COL_TRACE_DIGEST);
	trace->stamp = copy_text(trace, row, COL_TRACE_STAMP);
	trace->kallsyms_id = db_get_integer(row, COL_TRACE_KALLSYMS_ID);
	trace->kallsyms_source = copy_text(trace, row, COL_TRACE_KALLSYMS_SOURCE);
	trace->kallsyms_id = db_is_null(row, COL_TRACE_KALLSYMS_SHIFT) ? 0 : trace->kallsyms_id;
	trace->placement.shift = db_get_integer(row, COL_TRACE_KALLSYMS_SHIFT);
	trace->placement.with_modules = db_get_integer(row, COL_TRACE_KALLSYMS_MODULES);
	trace->kernel_start = db_get_integer(row, COL_TRACE_KERNEL_START);
	trace->has_wall_clock = !db_is_null(row, COL_TRACE_WALL_CLOCK_OFFSET);
	trace->wall_clock_offset = db_get_integer(row, COL_TRACE_WALL_CLOCK_OFFSET);
	trace->features = db_get_integer(row, COL_TRACE_FEATURES);
}

static void read_range(struct trace *trace, sqlite3_stmt *row)
{
	const char *table = db_get_text(row, 0);
	const int64_t first = db_get_integer(row, 1), last = db_get_integer(row, 2);

	for (int space = 0; space < SPACE_COUNT; space++) {
		if (!g_strcmp0(table, id_space_get_table(space)->name) && first > 0 &&
		    last >= first - 1 && last < INT64_MAX)
			trace->ranges[space] = (struct id_range){ first, last };
	}
}

static void read_sampling(struct sampling *sampling, sqlite3_stmt *row)
{
	sampling->type = db_get_integer(row, COL_TYPE_ATTR_TYPE);
	sampling->config = db_get_integer(row, COL_TYPE_ATTR_CONFIG);
	sampling->sample_type = db_get_integer(row, COL_TYPE_SAMPLE_TYPE);
	sampling->period = db_get_integer(row, COL_TYPE_PERIOD);
	sampling->frequency_mode = db_get_integer(row, COL_TYPE_FREQUENCY_MODE);
	sampling->exclude_user = db_get_integer(row, COL_TYPE_EXCLUDE_USER);
	sampling->exclude_kernel = db_get_integer(row, COL_TYPE_EXCLUDE_KERNEL);
	sampling->starts_at_exec = db_get_integer(row, COL_TYPE_STARTS_AT_EXEC);
	sampling->user_callchain = db_get_integer(row, COL_TYPE_USER_CALLCHAIN);
	sampling->lbr_call_stack = db_get_integer(row, COL_TYPE_LBR_CALL_STACK);
	sampling->max_stack = db_get_integer(row, COL_TYPE_MAX_STACK);
	sampling->user_stack_size = db_get_integer(row, COL_TYPE_USER_STACK_SIZE);
}

static int compare_layout(const void *id, const void *element)
{
	const int64_t key = *(const int64_t *)id,
		      layout_id = (*(struct layout *const *)element)->id;

	return (key > layout_id) - (key < layout_id);
}

static void read_event_type(struct trace *trace, sqlite3_stmt *row)
{
	struct stored_type *type = g_new0(struct stored_type, 1);

	type->system = copy_text(trace, row, COL_TYPE_SYSTEM);
	type->name = copy_text(trace, row, COL_TYPE_NAME);

	const int64_t table = db_get_integer(row, COL_TYPE_TABLE_ID);
	struct layout **found =
		!trace->layouts->len ? NULL
				     : bsearch(&table, trace->layouts->pdata, trace->layouts->len,
					       sizeof(void *), compare_layout);

	type->layout = found ? *found : NULL;
	type->role = found ? type->layout->role : ROLE_NONE;
	if (!type->name)
		type->name = found ? type->layout->event : "";
	type->records = db_get_integer(row, COL_TYPE_RECORDS);
	type->rows = db_get_integer(row, COL_TYPE_ROWS);
	type->stacks = db_get_integer(row, COL_TYPE_STACKS);
	type->format = copy_text(trace, row, COL_TYPE_FORMAT);
	type->sampled = !db_is_null(row, COL_TYPE_ATTR_TYPE);
	read_sampling(&type->sampling, row);
	type->sampling.has_stacks = type->stacks;
	g_ptr_array_add(trace->types, type);
}

static void read_buffer(struct trace *trace, sqlite3_stmt *row)
{
	g_ptr_array_add(trace->buffers, (char *)copy_text(trace, row, 0));
}

static void read_diagnostic(struct trace *trace, sqlite3_stmt *row)
{
	diagnostics_add_stored(&trace->diagnostics, db_get_text(row, 0) ?: "",
			       db_get_integer(row, 1), db_get_text(row, 2) ?: "");
}

static bool load_metadata(struct trace *trace, GError **error)
{
	g_autofree char *trace_sql = table_format_select(&traces_spec, "WHERE id = ?");
	g_autofree char *types_sql =
		table_format_select(&event_types_spec, "WHERE trace_id = ? ORDER BY id");
	const struct {
		const char *sql;
		void (*read_row)(struct trace *trace, sqlite3_stmt *row);
	} queries[] = {
		{ trace_sql, read_trace },
		{ "SELECT space, first, last FROM _ranges WHERE trace_id = ?", read_range },
		{ types_sql, read_event_type },
		{ "SELECT j.value FROM _traces t, json_each(buffers) j WHERE t.id = ?",
		  read_buffer },
		{ "SELECT kind, count, detail FROM _problems WHERE trace_id = ?", read_diagnostic },
	};

	trace->boot_maps = boot_maps_load(trace->db, trace->id, error);
	if (!trace->boot_maps)
		return false;
	trace->layouts = layouts_load(trace->db, trace->id, error);
	if (!trace->layouts)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
		g_autoptr(sqlite3_stmt) rows = db_prepare(
			trace->db, queries[i].sql, DB_VALUES(value_integer(trace->id)), error);

		if (!rows)
			return false;
		while (db_step(rows))
			queries[i].read_row(trace, rows);
		if (!db_finish(rows, error))
			return false;
	}
	return true;
}

struct trace *trace_open(sqlite3 *db, const char *name, GError **error)
{
	g_autoptr(Trace) trace = g_new0(struct trace, 1);

	trace->db = db;
	trace->strings = g_string_chunk_new(1 << 14);
	trace->types = g_ptr_array_new_with_free_func(g_free);
	trace->buffers = g_ptr_array_new();
	diagnostics_init(&trace->diagnostics);
	for (int space = 0; space < SPACE_COUNT; space++)
		trace->ranges[space] = (struct id_range){ .first = 1, .last = 0 };
	if (!trace_find(db, name, &trace->id, error))
		return NULL;
	if (!trace->id) {
		fail_unknown_trace(db, name, error);
		return NULL;
	}
	if (!load_metadata(trace, error))
		return NULL;
	return g_steal_pointer(&trace);
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	if (trace->symbol_cache)
		trace->destroy_symbol_cache(trace->symbol_cache);
	g_clear_pointer(&trace->boot_maps, g_ptr_array_unref);
	g_free(trace->threads);
	g_free(trace->tasks);
	g_clear_pointer(&trace->layouts, g_ptr_array_unref);
	g_ptr_array_unref(trace->types);
	g_ptr_array_unref(trace->buffers);
	diagnostics_deinit(&trace->diagnostics);
	g_string_chunk_free(trace->strings);
	g_free(trace);
}

sqlite3_stmt *trace_prepare(const struct trace *trace, enum id_space space, const char *sql,
			    GError **error)
{
	const struct id_range range = trace->ranges[space];

	return db_prepare(trace->db, sql,
			  DB_VALUES(value_integer(range.first), value_integer(range.last)), error);
}

sqlite3_stmt *trace_select_rows(const struct trace *trace, enum id_space space, GError **error)
{
	g_autofree char *sql =
		table_format_select(id_space_get_table(space), "WHERE id BETWEEN ?1 AND ?2");

	return trace_prepare(trace, space, sql, error);
}

/* Returns the thread whose id is in `column`, or NULL unless its index is below `index_limit`. */
static const struct stored_thread *get_thread(const struct trace *trace, sqlite3_stmt *row,
					      int column, size_t index_limit)
{
	const uint64_t index =
		(uint64_t)db_get_integer(row, column) - trace->ranges[SPACE_THREADS].first;

	return index < index_limit ? &trace->threads[index] : NULL;
}

static void read_thread(struct trace *trace, struct stored_thread *thread, sqlite3_stmt *row)
{
	thread->pid = get_id_or_unknown(row, COL_THREAD_PID);
	thread->tid = get_id_or_unknown(row, COL_THREAD_TID);
	thread->comm = copy_text(trace, row, COL_THREAD_COMM);
	/* Only an earlier thread can be the parent, which excludes cycles. */
	thread->parent = get_thread(trace, row, COL_THREAD_PARENT_ID, thread->index);
	thread->start_ts = db_get_integer(row, COL_THREAD_START_TS);
	thread->exec_ts = db_get_integer(row, COL_THREAD_EXEC_TS);
	thread->end_ts = db_get_integer(row, COL_THREAD_END_TS);
}

static void read_task(struct trace *trace, struct stored_task *task, sqlite3_stmt *row)
{
	task->comm = copy_text(trace, row, COL_TASK_COMM);
	task->thread = get_thread(trace, row, COL_TASK_THREAD_ID, trace->thread_count);
	task->start_ts = db_get_integer(row, COL_TASK_START_TS);
	task->by_exec = db_get_integer(row, COL_TASK_BY_EXEC);
}

/*
 * Sets `*count` to the trace's number of ids in `space` (not SPACE_ROWS). Fails if a row is
 * missing.
 */
static bool count_ids(const struct trace *trace, enum id_space space, size_t *count, GError **error)
{
	const struct id_range range = trace->ranges[space];
	g_autofree char *sql = g_strdup_printf("SELECT count(*) FROM %s WHERE id BETWEEN ? AND ?",
					       id_space_get_table(space)->name);
	int64_t found;

	if (!db_query_integer(trace->db, sql,
			      DB_VALUES(value_integer(range.first), value_integer(range.last)),
			      &found, error))
		return false;
	*count = found;
	return found == range.last - range.first + 1 || trace_fail_damaged(trace, error);
}

bool trace_fail_damaged(const struct trace *trace, GError **error)
{
	return fail(error,
		    "the database's tables for '%s' do not agree; import it again with --replace",
		    trace->name);
}

static bool load_threads(struct trace *trace, GError **error)
{
	g_autoptr(sqlite3_stmt) rows = trace_select_rows(trace, SPACE_THREADS, error);

	if (!rows)
		return false;
	trace->threads = g_renew(struct stored_thread, trace->threads, trace->thread_count);
	for (uint32_t i = 0; i < trace->thread_count && db_step(rows); i++) {
		trace->threads[i].index = i;
		read_thread(trace, &trace->threads[i], rows);
	}
	return db_finish(rows, error);
}

static bool load_tasks(struct trace *trace, GError **error)
{
	g_autofree struct stored_task *tasks = g_new0(struct stored_task, trace->task_count + 1);
	g_autoptr(sqlite3_stmt) rows = trace_select_rows(trace, SPACE_TASKS, error);

	if (!rows)
		return false;
	for (uint32_t i = 0; i < trace->task_count && db_step(rows); i++) {
		tasks[i].index = i;
		read_task(trace, &tasks[i], rows);
		if (!tasks[i].thread)
			return trace_fail_damaged(trace, error);
	}
	if (!db_finish(rows, error))
		return false;
	trace->tasks = g_steal_pointer(&tasks);
	return true;
}

bool trace_load_threads(struct trace *trace, GError **error)
{
	if (trace->tasks)
		return true;
	if (!count_ids(trace, SPACE_THREADS, &trace->thread_count, error))
		return false;
	if (!count_ids(trace, SPACE_TASKS, &trace->task_count, error))
		return false;
	if (!load_threads(trace, error))
		return false;
	return load_tasks(trace, error);
}

struct kallsyms *trace_load_kallsyms(const struct trace *trace, GError **error)
{
	return kallsyms_load(trace->db, trace->kallsyms_id, error);
}

const struct boot_map *trace_get_boot_map(const struct trace *trace, uint8_t buffer)
{
	return buffer < trace->boot_maps->len ? trace->boot_maps->pdata[buffer] : NULL;
}

const struct stored_type *trace_find_type(const struct trace *trace, enum table_role role,
					  const char *name)
{
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (type->role == role && (!name || !strcmp(type->name, name)))
			return type;
	}
	return NULL;
}

uint64_t trace_count_rows(const struct trace *trace, enum table_role role)
{
	uint64_t rows = 0;

	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		rows += type->role == role ? type->rows : 0;
	}
	return rows;
}
