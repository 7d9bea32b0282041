#include "store/read/state_reader.h"

#include "base/idmap.h"

static const char state_rows_sql[] = {
#include "store/read/state_rows.sql.inc"
};

/* The result columns of state_rows.sql. */
enum {
	RESULT_TS,
	RESULT_DUR,
	RESULT_CTX,
	RESULT_SWITCH_ID,
	RESULT_STACK,
	RESULT_SWITCH_STATE,
	RESULT_WAKER,
	RESULT_WAKER_CPU,
};

struct state_reader {
	const struct trace *trace;
	const struct filter *filter;
	struct time_window window;
	const struct span_set *spans; /* may be NULL */
	enum state_read_mode mode;
	bool *selected_tasks;
	sqlite3_stmt *rows;
	struct idmap names; /* maps an id of _interval_names to its text in `strings` */
	GStringChunk *strings;
	struct state_interval current;
	struct state_interval lookahead;
	bool has_lookahead;
	struct state_read_stats stats;
	GError *failure;
};

bool state_interval_ends_in_filter(const struct state_interval *interval, const struct trace *trace,
				   const struct filter *filter)
{
	return interval->to <= filter_get_window(filter, trace->first_ts).to &&
	       span_set_contains(filter_get_spans(filter, trace),
				 state_interval_get_owner(interval), interval->to);
}

/* Returns NULL if `id` is 0, or after a failure. */
static const char *load_name(struct state_reader *reader, int64_t id)
{
	const char *name = idmap_get_pointer(&reader->names, id);

	if (name || !id)
		return name;

	g_autoptr(sqlite3_stmt) row =
		db_prepare(reader->trace->db, "SELECT text FROM _interval_names WHERE id = ?",
			   DB_VALUES(value_integer(id)), &reader->failure);

	if (!row)
		return NULL;
	if (!db_step(row) || db_is_null(row, 0)) {
		trace_fail_damaged(reader->trace, &reader->failure);
		return NULL;
	}
	name = g_string_chunk_insert(reader->strings, db_get_text(row, 0));
	idmap_put_pointer(&reader->names, id, name);
	return name;
}

static bool decode_row(struct state_reader *reader, struct state_interval *interval)
{
	sqlite3_stmt *row = reader->rows;
	const struct row_context context = row_context_unpack(db_get_integer(row, RESULT_CTX));
	const int64_t dur = db_get_integer(row, RESULT_DUR);

	*interval = (struct state_interval){
		.state = context.flags & STATE_MASK,
		.task = trace_find_task_by_id(reader->trace, context.task_id),
		.cpu = context.cpu,
		.from = db_get_integer(row, RESULT_TS),
		.truncation = context.preempt_count,
		.follows_sleep = context.flags & STATE_FLAG_AFTER_SLEEP,
		.switch_out = {
			.id = db_get_integer(row, RESULT_SWITCH_ID),
			.stack_id = db_get_integer(row, RESULT_STACK),
			.is_foreign = context.flags & STATE_FLAG_FOREIGN,
		},
		.waker = {
			.context = context.flags >> WAKER_CONTEXT_SHIFT & WAKER_CONTEXT_MASK,
			.task = trace_find_task_by_id(reader->trace, db_get_integer(row, RESULT_WAKER)),
			.cpu = (int32_t)db_get_integer(row, RESULT_WAKER_CPU),
		},
	};
	if (!interval->task || interval->state > STATE_STOPPED ||
	    interval->waker.context > WAKER_NMI || dur < 0 ||
	    __builtin_add_overflow(interval->from, dur, &interval->to))
		return trace_fail_damaged(reader->trace, &reader->failure);
	interval->switch_out.state = load_name(reader, db_get_integer(row, RESULT_SWITCH_STATE));
	return !reader->failure;
}

static void read_lookahead(struct state_reader *reader)
{
	const struct state_interval *interval = &reader->lookahead;

	reader->has_lookahead = false;
	if (!db_step(reader->rows)) {
		db_finish(reader->rows, &reader->failure);
		return;
	}
	if (!decode_row(reader, &reader->lookahead))
		return;
	reader->has_lookahead = true;
	reader->stats.loss_count += !!(interval->truncation & TRUNCATED_BY_LOSS);
	reader->stats.missing_switch_count +=
		!!(interval->truncation & TRUNCATED_BY_MISSING_SWITCH);
	reader->stats.foreign_count += interval->switch_out.is_foreign;
}

struct state_reader *state_reader_create(struct trace *trace, const struct filter *filter,
					 enum state_read_mode mode, GError **error)
{
	const struct id_range blocks = trace->ranges[SPACE_STATE_BLOCKS];
	g_autoptr(StateReader) reader = g_new(struct state_reader, 1);

	*reader = (struct state_reader){
		.trace = trace,
		.filter = filter,
		.window = filter_get_window(filter, trace->first_ts),
		.spans = filter_get_spans(filter, trace),
		.mode = mode,
		.strings = g_string_chunk_new(64),
	};
	if (!trace_load_threads(trace, error))
		return NULL;
	reader->rows = db_prepare(trace->db, state_rows_sql,
				  DB_VALUES(value_integer(blocks.first), value_integer(blocks.last),
					    value_integer(reader->window.from),
					    value_integer(reader->window.to)),
				  error);
	if (!reader->rows)
		return NULL;
	reader->selected_tasks = g_new(bool, trace->task_count);
	for (size_t i = 0; i < trace->task_count; i++) {
		const struct stored_task *task = &trace->tasks[i];

		reader->selected_tasks[i] =
			filter_has_task(filter, task->thread->pid, task->thread->tid, task->comm);
	}
	read_lookahead(reader);
	return g_steal_pointer(&reader);
}

void state_reader_destroy(struct state_reader *reader)
{
	if (!reader)
		return;
	sqlite3_finalize(reader->rows);
	idmap_deinit(&reader->names);
	g_string_chunk_free(reader->strings);
	g_clear_error(&reader->failure);
	g_free(reader->selected_tasks);
	g_free(reader);
}

static struct time_window clip_to_window(const struct state_reader *reader,
					 const struct state_interval *interval)
{
	return time_window_intersect(
		reader->window, (struct time_window){ .from = interval->from, .to = interval->to });
}

static bool is_selected(const struct state_reader *reader, const struct state_interval *interval)
{
	if (reader->mode == READ_ON_AND_OFF_CPU && interval->state == STATE_RUNNABLE)
		return false;
	return !interval->switch_out.is_foreign && reader->selected_tasks[interval->task->index] &&
	       interval->to >= reader->window.from && interval->from <= reader->window.to &&
	       filter_has_cpu(reader->filter, interval->cpu) &&
	       span_set_find_overlaps(reader->spans, state_interval_get_owner(interval),
				      clip_to_window(reader, interval))
		       .count;
}

static void merge_following_wait(struct state_reader *reader)
{
	const struct state_interval *wait = &reader->lookahead;
	int64_t dur;

	if (!reader->has_lookahead || !wait->follows_sleep || wait->from != reader->current.to ||
	    __builtin_sub_overflow(wait->to, reader->current.from, &dur))
		return;
	reader->current.to = wait->to;
	reader->current.truncation |= wait->truncation;
	read_lookahead(reader);
}

const struct state_interval *state_reader_next(struct state_reader *reader)
{
	while (reader->has_lookahead) {
		reader->current = reader->lookahead;
		read_lookahead(reader);
		if (reader->mode == READ_ON_AND_OFF_CPU)
			merge_following_wait(reader);
		if (is_selected(reader, &reader->current))
			return &reader->current;
	}
	return NULL;
}

bool state_reader_finish(struct state_reader *reader, GError **error)
{
	if (!reader->failure)
		return true;
	g_propagate_error(error, g_error_copy(reader->failure));
	return false;
}

int64_t state_reader_clip_duration(const struct state_reader *reader,
				   const struct state_interval *interval)
{
	return span_set_measure_overlap(reader->spans, state_interval_get_owner(interval),
					clip_to_window(reader, interval));
}

struct state_read_stats state_reader_get_stats(const struct state_reader *reader)
{
	return reader->stats;
}
