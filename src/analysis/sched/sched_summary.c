#include "analysis/sched/sched_summary.h"

#include "base/cleanup.h"
#include "base/idmap.h"

/* Sums are unsigned, so that timestamps from a corrupt database cannot cause signed overflow. */
struct sched_stats {
	const struct stored_task *task; /* one of the tasks with this key */
	int32_t cpu;
	uint32_t rank; /* in order of appearance */
	uint64_t runtime, runs, switches, preempted;
	uint64_t waits, waited, longest;
	uint64_t truncated; /* number of truncated runs and waits */
	int64_t longest_ts;
};

struct sched_table {
	const struct sched_request *request;
	struct idmap by_key;
	GPtrArray *list;
	GStringChunk *strings;
	const char **names; /* by task index; interned in `strings` */
};

static void sched_table_deinit(struct sched_table *table)
{
	idmap_deinit(&table->by_key);
	g_ptr_array_unref(table->list);
	g_string_chunk_free(table->strings);
	g_free(table->names);
}

/* Returns a key that is equal for all tasks with the same comm. */
static uint64_t get_comm_key(struct sched_table *table, const struct stored_task *task)
{
	if (!table->names[task->index] && task->comm)
		table->names[task->index] = g_string_chunk_insert_const(table->strings, task->comm);
	return (uintptr_t)table->names[task->index];
}

static uint64_t get_interval_key(struct sched_table *table, const struct state_interval *interval)
{
	const struct stored_task *task = interval->task;

	switch (table->request->key) {
	case SCHED_BY_PROCESS:
		/* A thread whose process is unknown has a row of its own. */
		if (!stored_thread_has_process(task->thread))
			return UINT64_C(1) << 32 | task->thread->index;
		return (uint32_t)task->thread->pid;
	case SCHED_BY_COMM:
		return get_comm_key(table, task);
	case SCHED_BY_CPU:
		return (uint32_t)interval->cpu;
	default:
		return task->thread->index;
	}
}

static struct sched_stats *get_or_add_stats(struct sched_table *table,
					    const struct state_interval *interval)
{
	const uint64_t key = get_interval_key(table, interval);
	struct sched_stats *stats = idmap_get_pointer(&table->by_key, key);
	const struct stored_thread *thread = interval->task->thread;

	if (!stats) {
		stats = g_new(struct sched_stats, 1);
		*stats = (struct sched_stats){ .task = interval->task,
					       .cpu = interval->cpu,
					       .rank = table->list->len };
		g_ptr_array_add(table->list, stats);
		idmap_put_pointer(&table->by_key, key, stats);
	}
	/* A process is named after its main thread. */
	if (table->request->key == SCHED_BY_PROCESS && thread->tid == thread->pid)
		stats->task = interval->task;
	return stats;
}

static void add_wait(struct sched_stats *stats, const struct state_interval *wait)
{
	const uint64_t length = (uint64_t)wait->to - (uint64_t)wait->from;

	if (!stats->waits++ || length > stats->longest) {
		stats->longest = length;
		stats->longest_ts = wait->from;
	}
	stats->waited += length;
}

static void add_run(struct sched_stats *stats, const struct state_interval *run, int64_t dur,
		    bool ends_in_filter)
{
	const bool switched = run->switch_out.id && ends_in_filter;

	stats->runs += !state_interval_is_empty(run);
	stats->runtime += (uint64_t)dur;
	stats->switches += switched;
	stats->preempted += switched && switch_out_is_preemption(&run->switch_out);
}

static bool is_counted_run(const struct state_interval *interval)
{
	return interval->state == STATE_RUNNING && interval->task->thread->tid &&
	       (interval->switch_out.id || !state_interval_is_empty(interval));
}

static bool aggregate_intervals(struct trace *trace, struct sched_table *table,
				struct sched_result *result, GError **error)
{
	const struct sched_request *request = table->request;
	const bool has_waits = sched_has_waits(trace, request->waits);
	g_autoptr(StateReader) reader =
		state_reader_create(trace, request->filter, READ_EACH_STATE, error);

	if (!reader)
		return false;
	table->names = g_new0(const char *, trace->task_count);
	for (const struct state_interval *interval; (interval = state_reader_next(reader));) {
		const bool is_wait = has_waits && sched_wait_is_selected(interval, trace, request);

		if (!is_wait && !is_counted_run(interval))
			continue;

		struct sched_stats *stats = get_or_add_stats(table, interval);

		stats->truncated += interval->truncation && !state_interval_is_empty(interval);
		if (is_wait)
			add_wait(stats, interval);
		else
			add_run(stats, interval, state_reader_clip_duration(reader, interval),
				state_interval_ends_in_filter(interval, trace, request->filter));
	}
	result->read_stats = state_reader_get_stats(reader);
	return state_reader_finish(reader, error);
}

static uint64_t get_mean_wait(const struct sched_stats *stats)
{
	return stats->waits ? (stats->waited + stats->waits / 2) / stats->waits : 0;
}

static uint64_t get_sort_value(const struct sched_stats *stats, enum sched_order order)
{
	return order == SCHED_SORT_MAX	     ? stats->longest
	       : order == SCHED_SORT_MEAN    ? get_mean_wait(stats)
	       : order == SCHED_SORT_RUNTIME ? stats->runtime
					     : stats->switches;
}

static int compare_stats(const void *left, const void *right, void *data)
{
	const struct sched_stats *a = *(struct sched_stats *const *)left,
				 *b = *(struct sched_stats *const *)right;
	const enum sched_order orders[] = { *(enum sched_order *)data, SCHED_SORT_RUNTIME };

	for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
		if (get_sort_value(a, orders[i]) != get_sort_value(b, orders[i]))
			return get_sort_value(a, orders[i]) > get_sort_value(b, orders[i]) ? -1 : 1;
	}
	return a->rank < b->rank ? -1 : a->rank > b->rank;
}

enum {
	SUMMARY_CPU,
	SUMMARY_PID,
	SUMMARY_TID,
	SUMMARY_COMM,
	SUMMARY_FIRST_METRIC
};

static const struct column summary_columns[] = {
	{ "cpu" },
	{ "pid", .optional = true },
	{ "tid" },
	{ "comm" },
	{ "runtime", UNIT_DURATION },
	{ "switches" },
	{ "preempted", .optional = true },
	{ "waits", .optional = true },
	{ "mean_latency", UNIT_DURATION },
	{ "max_latency", UNIT_DURATION },
	{ "max_latency_ts", UNIT_TIMESTAMP, .optional = true },
	{ "truncated" },
};

static bool is_column_shown(size_t column, enum sched_key key)
{
	static const unsigned int keys[] = {
		[SCHED_BY_THREAD] = 1 << SUMMARY_PID | 1 << SUMMARY_TID | 1 << SUMMARY_COMM,
		[SCHED_BY_PROCESS] = 1 << SUMMARY_PID | 1 << SUMMARY_COMM,
		[SCHED_BY_COMM] = 1 << SUMMARY_COMM,
		[SCHED_BY_CPU] = 1 << SUMMARY_CPU,
	};

	return column >= SUMMARY_FIRST_METRIC || keys[key] >> column & 1;
}

static bool write_stats_row(const struct sched_stats *stats, enum sched_key key, bool has_waits,
			    struct row_sink *sink, GError **error)
{
	const struct stored_thread *thread = stats->task->thread;
	struct value values[G_N_ELEMENTS(summary_columns)] = {
		value_from_id(stats->cpu),
		value_from_id(thread->pid),
		value_from_id(thread->tid),
		value_text(key == SCHED_BY_COMM ? stats->task->comm : thread->comm),
		value_integer_or_null(stats->runs, (int64_t)stats->runtime),
		value_integer((int64_t)stats->switches),
		value_integer((int64_t)stats->preempted),
		value_integer_or_null(has_waits, (int64_t)stats->waits),
		value_integer_or_null(stats->waits, (int64_t)get_mean_wait(stats)),
		value_integer_or_null(stats->waits, (int64_t)stats->longest),
		value_integer_or_null(stats->waits, stats->longest_ts),
		value_integer((int64_t)stats->truncated),
	};

	for (size_t i = 0, count = 0; i < G_N_ELEMENTS(values); i++) {
		if (is_column_shown(i, key))
			values[count++] = values[i];
	}
	return sink->row(sink, values, error);
}

bool sched_write_summary(struct trace *trace, const struct sched_request *request,
			 struct row_sink *sink, struct sched_result *result, GError **error)
{
	CLEANUP(sched_table_deinit)
	struct sched_table table = { .request = request,
				     .list = g_ptr_array_new_with_free_func(g_free),
				     .strings = g_string_chunk_new(1 << 12) };
	const bool has_waits = sched_has_waits(trace, request->waits);
	struct column columns[G_N_ELEMENTS(summary_columns)];
	size_t count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
		if (is_column_shown(i, request->key))
			columns[count++] = sched_make_column(trace, summary_columns[i]);
	}
	if (!aggregate_intervals(trace, &table, result, error))
		return false;
	if (!sink->begin(sink, columns, count, error))
		return false;
	g_ptr_array_sort_with_data(table.list, compare_stats, (void *)&request->order);
	for (size_t i = 0; i < MIN(table.list->len, request->limit); i++) {
		const struct sched_stats *stats = table.list->pdata[i];

		result->has_truncated |= stats->truncated != 0;
		if (!write_stats_row(stats, request->key, has_waits, sink, error))
			return false;
	}
	return true;
}
