#include "store/write/trace_writer.h"

#include "base/text.h"
#include "store/schema/row_context.h"
#include "store/write/id_ranges.h"

/* Adds a row to the table of `space`. `number` is 1-based, or 0 for the next unused id. */
static struct row add_row(struct trace_writer *writer, enum id_space space, uint32_t number)
{
	struct id_range *range = &writer->ranges[space];
	const int64_t id = number ? trace_writer_get_id(writer, space, number) : range->last + 1;

	range->last = MAX(range->last, id);
	return bulk_add_row(writer->bulk, writer->tables[space], id);
}

int64_t trace_writer_intern_name(struct trace_writer *writer, const char *text)
{
	if (!text)
		return 0;

	const uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->name_ids, text));

	if (number)
		return trace_writer_get_id(writer, SPACE_NAMES, number);

	const struct row row = add_row(writer, SPACE_NAMES, 0);

	row_set_text(writer->bulk, row, COL_NAME_TEXT, text);
	g_hash_table_insert(writer->name_ids, g_string_chunk_insert(writer->names, text),
			    GUINT_TO_POINTER(g_hash_table_size(writer->name_ids) + 1));
	return row.values[COL_NAME_ID];
}

static void set_name(struct trace_writer *writer, struct row row, unsigned int column,
		     const char *text)
{
	row_set_unless(row, column, trace_writer_intern_name(writer, text), 0);
}

static void store_frame(struct resolver_sink *sink, uint32_t number, const struct frame *frame)
{
	struct trace_writer *writer = (struct trace_writer *)sink;
	const struct row row = add_row(writer, SPACE_FRAMES, number);

	row_set_text(writer->bulk, row, COL_FRAME_CONTEXT, context_get_name(frame->context));
	row_set(row, COL_FRAME_IP, (int64_t)frame->ip);
	set_name(writer, row, COL_FRAME_SYMBOL, frame->symbol);
	set_name(writer, row, COL_FRAME_DSO, frame->dso);
	set_name(writer, row, COL_FRAME_BUILD_ID, frame->build_id);
	set_name(writer, row, COL_FRAME_FILE, frame->file);
	row_set_unless(row, COL_FRAME_LINE, frame->line, 0);
	row_set(row, COL_FRAME_INLINED, frame->inlined);
	row_set(row, COL_FRAME_INFERRED, frame->inferred);
}

static void store_stack(struct resolver_sink *sink, uint32_t number, const struct stack *stack)
{
	struct trace_writer *writer = (struct trace_writer *)sink;
	const struct row row = add_row(writer, SPACE_STACKS, number);
	GString *text = bulk_get_text_buffer(writer->bulk);
	const size_t start = text->len;
	char *position = text_reserve(text, (size_t)stack->depth * (DECIMAL_MAX + 1) + 2);

	*position++ = '[';
	for (uint32_t i = 0; i < stack->depth; i++) {
		position = format_decimal(
			position, trace_writer_get_id(writer, SPACE_FRAMES, stack->frames[i]));
		*position++ = ',';
	}
	position -= stack->depth > 0;
	*position++ = ']';
	text_commit(text, position);
	row_end_text(writer->bulk, row, COL_STACK_FRAMES, start);
	row_set(row, COL_STACK_DEPTH, stack->depth);
	row_set(row, COL_STACK_TRUSTED, stack->trusted);
	row_set_text(writer->bulk, row, COL_STACK_ENDING, stack_ending_get_name(stack->ending));
	row_set_unless(row, COL_STACK_NEEDED_BYTES, stack->needed_bytes, 0);
	/* Finishing may emit many stacks at once. A flush error persists, and is reported later. */
	if (writer->finishing)
		trace_writer_flush_if_full(writer, NULL);
}

static void store_needed_bytes(struct resolver_sink *sink, uint32_t number, uint32_t needed_bytes)
{
	struct trace_writer *writer = (struct trace_writer *)sink;

	bulk_update(writer->bulk,
		    (struct batch_patch){ writer->tables[SPACE_STACKS],
					  trace_writer_get_id(writer, SPACE_STACKS, number),
					  stacks_spec.columns[COL_STACK_NEEDED_BYTES],
					  needed_bytes });
	trace_writer_flush_if_full(writer, NULL);
}

static void store_mapping(struct resolver_sink *sink, const struct mapping *mapping)
{
	struct trace_writer *writer = (struct trace_writer *)sink;
	const struct row row = add_row(writer, SPACE_MAPPINGS, 0);

	row_set(row, COL_MAPPING_PID, mapping->pid);
	row_set(row, COL_MAPPING_START, (int64_t)mapping->start);
	row_set(row, COL_MAPPING_END, (int64_t)mapping->end);
	row_set(row, COL_MAPPING_OFFSET, (int64_t)mapping->offset);
	row_set(row, COL_MAPPING_EXECUTABLE, mapping->executable);
	set_name(writer, row, COL_MAPPING_PATH, mapping->path);
	set_name(writer, row, COL_MAPPING_BUILD_ID, mapping->build_id);
	row_set_unless(row, COL_MAPPING_FIRST_TS, (int64_t)mapping->first_ts, 0);
	row_set_unless(row, COL_MAPPING_LAST_TS, (int64_t)mapping->last_ts, 0);
	row_set_unless(row, COL_MAPPING_PROTECTION, mapping->protection - PROTECTION_KNOWN,
		       -PROTECTION_KNOWN);
	if (writer->finishing)
		trace_writer_flush_if_full(writer, NULL);
}

static bool load_row_tables(struct trace_writer *writer, GError **error)
{
	g_autoptr(GPtrArray) layouts = layouts_load(writer->db, 0, error);

	for (size_t i = 0; layouts && i < layouts->len; i++) {
		const struct layout *layout = layouts->pdata[i];
		const struct row_table table = { layout->id };

		g_hash_table_insert(writer->row_tables, layout_get_signature(layout),
				    g_memdup2(&table, sizeof(table)));
	}
	if (!layouts)
		return false;
	/* Read from sqlite_schema, since a user's object may have the next table name. */
	return db_query_integer(writer->db,
				"SELECT max(CAST(substr(name, 7) AS INTEGER)) FROM sqlite_schema "
				"WHERE lower(name) GLOB '_rows_[0-9]*' AND length(name) < 20",
				DB_NO_VALUES, &writer->last_table_id, error);
}

static bool prepare_writer(struct trace_writer *writer, bool threaded, GError **error)
{
	if (!id_ranges_allocate(writer->db, writer->ranges, error))
		return false;
	if (!load_row_tables(writer, error))
		return false;
	writer->bulk = bulk_create(writer->db, threaded, error);
	if (!writer->bulk)
		return false;
	for (int space = 0; space < SPACE_COUNT; space++)
		writer->tables[space] =
			bulk_add_fixed_table(writer->bulk, id_space_get_table(space));
	return true;
}

struct trace_writer *trace_writer_create(sqlite3 *db, const char *name, bool threaded,
					 GError **error)
{
	struct trace_writer *writer = g_new(struct trace_writer, 1);

	*writer = (struct trace_writer){
		.sink = { store_frame, store_stack, store_needed_bytes, store_mapping },
		.first_ts = INT64_MAX,
		.last_ts = INT64_MIN,
		.run_min_ts = INT64_MAX,
		.db = db,
		.name = g_strdup(name),
		.name_ids = g_hash_table_new(g_str_hash, g_str_equal),
		.names = g_string_chunk_new(1 << 16),
		.row_tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	if (prepare_writer(writer, threaded, error))
		return writer;
	trace_writer_destroy(writer);
	return NULL;
}

void trace_writer_destroy(struct trace_writer *writer)
{
	if (!writer)
		return;
	bulk_destroy(writer->bulk);
	g_hash_table_unref(writer->row_tables);
	g_hash_table_unref(writer->name_ids);
	g_string_chunk_free(writer->names);
	g_free(writer->name);
	g_free(writer);
}

const struct row_table *trace_writer_get_table(struct trace_writer *writer, struct layout *layout)
{
	g_autofree char *signature = layout_get_signature(layout);
	struct row_table *table = g_hash_table_lookup(writer->row_tables, signature);
	const bool is_new = !table;

	if (is_new) {
		table = g_new0(struct row_table, 1);
		table->id = ++writer->last_table_id;
		g_hash_table_insert(writer->row_tables, g_steal_pointer(&signature), table);
	}
	if (!table->bulk) {
		g_autofree char *create_sql = layout_assign(layout, table->id);

		table->bulk = bulk_add_table(writer->bulk, layout->table, layout->columns->len,
					     is_new ? g_steal_pointer(&create_sql) : NULL);
	}
	return table;
}

void trace_writer_end_run(struct trace_writer *writer)
{
	const struct row row = bulk_add_row(writer->bulk, writer->tables[SPACE_ROWS],
					    writer->ranges[SPACE_ROWS].last);

	row_set(row, COL_TIME_MIN_TS, writer->run_min_ts);
	row_set(row, COL_TIME_MAX_TS, writer->last_ts);
	writer->run_min_ts = INT64_MAX;
}

static void store_thread(struct trace_writer *writer, const struct thread *thread)
{
	const struct row row = add_row(writer, SPACE_THREADS, thread->number);

	row_set_text(writer->bulk, row, COL_THREAD_TRACE, writer->name);
	row_set_unless(row, COL_THREAD_PID, *thread->pid, UNKNOWN_ID);
	row_set_unless(row, COL_THREAD_TID, thread->tid, UNKNOWN_ID);
	row_set_text(writer->bulk, row, COL_THREAD_COMM, thread->task->comm);
	if (thread->parent)
		row_set(row, COL_THREAD_PARENT_ID,
			trace_writer_get_id(writer, SPACE_THREADS, thread->parent->number));
	row_set_unless(row, COL_THREAD_START_TS, (int64_t)thread->start_ts, 0);
	row_set_unless(row, COL_THREAD_EXEC_TS, (int64_t)thread->exec_ts, 0);
	row_set_unless(row, COL_THREAD_END_TS, (int64_t)thread->end_ts, 0);
}

static void store_task(struct trace_writer *writer, const struct task *task)
{
	const struct row row = add_row(writer, SPACE_TASKS, task->number);

	row_set_text(writer->bulk, row, COL_TASK_TRACE, writer->name);
	row_set_unless(row, COL_TASK_PID, *task->thread->pid, UNKNOWN_ID);
	row_set_unless(row, COL_TASK_TID, task->thread->tid, UNKNOWN_ID);
	row_set_text(writer->bulk, row, COL_TASK_COMM, task->comm);
	row_set(row, COL_TASK_THREAD_ID,
		trace_writer_get_id(writer, SPACE_THREADS, task->thread->number));
	row_set_unless(row, COL_TASK_START_TS, (int64_t)task->start_ts, 0);
	row_set(row, COL_TASK_BY_EXEC, task->by_exec);
}

bool trace_writer_finish(struct trace_writer *writer, const GPtrArray *threads,
			 const GPtrArray *tasks, GError **error)
{
	if (writer->ranges[SPACE_ROWS].last >= writer->ranges[SPACE_ROWS].first)
		trace_writer_end_run(writer);
	for (size_t i = 0; i < tasks->len; i++) {
		if (i < threads->len)
			store_thread(writer, threads->pdata[i]);
		store_task(writer, tasks->pdata[i]);
		if (!trace_writer_flush_if_full(writer, error))
			return false;
	}
	if (writer->ranges[SPACE_TASKS].last > MAX_TASK_ID)
		return fail(error, "more than the limit of %d threads and renames in one database",
			    MAX_TASK_ID);
	return bulk_finish(writer->bulk, error);
}
