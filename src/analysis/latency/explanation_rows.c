/* Writes the two results of an explanation. */
#include "analysis/latency/explanation.h"

#include "analysis/sched/sched_summary.h"
#include "analysis/stack_texts.h"
#include "base/cleanup.h"

enum {
	MAX_OVERLAP_ROWS = 3
};

static const char *const state_names[SCHED_STATE_COUNT] = {
	[STATE_RUNNING] = "running",
	[STATE_RUNNABLE] = "runnable",
	[STATE_PREEMPTED] = "preempted",
	[STATE_SLEEPING] = "sleeping",
	[STATE_UNINTERRUPTIBLE] = "uninterruptible",
	[STATE_IDLE] = "idle",
	[STATE_STOPPED] = "stopped",
};

static const char *const waker_kinds[] = {
	[WAKER_UNKNOWN] = "woken_by_unknown", [WAKER_TASK] = "woken_by",
	[WAKER_SOFTIRQ] = "woken_by_softirq", [WAKER_HARDIRQ] = "woken_by_hardirq",
	[WAKER_NMI] = "woken_by_nmi",
};

/* Zeroed members are written as NULL. */
struct detail_row {
	uint32_t rank;
	const char *kind;
	struct value ts;
	struct state_total total;
	const struct stored_task *task;
	const char *name;
	const char *stack;
};

static struct column get_duration_column(const struct trace *trace)
{
	return sched_make_column(trace, (struct column){ .name = "dur", .unit = UNIT_DURATION });
}

bool explanation_write_states(const struct explanation *explanation, const struct trace *trace,
			      struct row_sink *sink, GError **error)
{
	const struct column columns[] = {
		{ .name = "state" },
		get_duration_column(trace),
		{ .name = "percent", .unit = UNIT_PERCENT },
		{ .name = "count" },
		{ .name = "truncated" },
	};

	if (!sink->begin(sink, columns, G_N_ELEMENTS(columns), error))
		return false;
	for (size_t state = 0; state < SCHED_STATE_COUNT; state++) {
		const struct state_total *total = &explanation->states[state];

		if (!total->count)
			continue;

		const struct value values[] = {
			value_text(state_names[state]),
			value_integer(total->dur),
			value_real(100 * (double)total->dur / (double)explanation->all_states.dur),
			value_integer((int64_t)total->count),
			value_integer((int64_t)total->truncated_count),
		};

		if (!sink->row(sink, values, error))
			return false;
	}
	return true;
}

static bool write_detail(const struct detail_row *row, struct row_sink *sink, GError **error)
{
	const bool has_total = row->total.count;
	const struct value values[] = {
		value_integer(row->rank),
		value_text(row->kind),
		row->ts,
		value_integer_or_null(has_total, row->total.dur),
		value_integer_or_null(has_total, (int64_t)row->total.count),
		value_integer_or_null(has_total, (int64_t)row->total.truncated_count),
		value_from_id(row->task ? row->task->thread->tid : UNKNOWN_ID),
		value_text(row->task ? row->task->comm : NULL),
		value_text(row->name),
		value_text(row->stack),
	};

	return sink->row(sink, values, error);
}

static bool write_overlaps(const struct explained_interval *item, struct row_sink *sink,
			   GError **error)
{
	for (size_t i = 0; i < MIN(item->overlaps->len, MAX_OVERLAP_ROWS); i++) {
		const struct overlap_total *overlap =
			&g_array_index(item->overlaps, struct overlap_total, i);
		const struct detail_row row = { .rank = item->rank,
						.kind = overlap->kind,
						.total = overlap->total,
						.task = overlap->task,
						.name = overlap->name };

		if (!write_detail(&row, sink, error))
			return false;
	}
	return true;
}

static bool write_waker(const struct explained_interval *item, struct row_sink *sink,
			GError **error)
{
	const struct waker *waker = &item->interval.waker;
	const struct detail_row row = {
		.rank = item->rank,
		.kind = item->waker_was_active ? "woken_by_active" : waker_kinds[waker->context],
		.ts = value_integer_or_null(waker->context != WAKER_UNKNOWN, item->interval.to),
		.task = waker->task,
		.name = item->interrupt,
	};

	return write_detail(&row, sink, error);
}

static bool write_interval(const struct explained_interval *item, struct stack_texts *stacks,
			   struct row_sink *sink, GError **error)
{
	const struct state_interval *interval = &item->interval;
	const bool is_blocked = sched_state_is_blocked(interval->state);
	const struct detail_row row = {
		.rank = item->rank,
		.kind = state_names[interval->state],
		.ts = value_integer(item->window.from),
		.total = { .dur = item->dur,
			   .count = 1,
			   .truncated_count = !!interval->truncation },
		.task = interval->task,
		.name = item->syscall,
		.stack = is_blocked ? stack_texts_get(stacks, interval->switch_out.stack_id) : NULL,
	};

	if (!write_detail(&row, sink, error))
		return false;
	if (!write_overlaps(item, sink, error))
		return false;
	return is_blocked ? write_waker(item, sink, error) : true;
}

bool explanation_write_intervals(const struct explanation *explanation, const struct trace *trace,
				 struct row_sink *sink, GError **error)
{
	CLEANUP(stack_texts_deinit) struct stack_texts stacks = { 0 };
	const struct column columns[] = {
		{ .name = "rank" },
		{ .name = "kind" },
		{ .name = "ts", .unit = trace_get_time_unit(trace), .optional = true },
		get_duration_column(trace),
		{ .name = "count", .optional = true },
		{ .name = "truncated" },
		{ .name = "tid", .optional = true },
		{ .name = "comm" },
		{ .name = "name" },
		{ .name = "stack" },
	};

	if (!stack_texts_init(&stacks, trace, error))
		return false;
	stack_view_expect_sleeps(stacks.view);
	stacks.omits_overhead = true;
	if (!sink->begin(sink, columns, G_N_ELEMENTS(columns), error))
		return false;
	for (size_t i = 0; i < explanation->intervals->len; i++)
		if (!write_interval(
			    &g_array_index(explanation->intervals, struct explained_interval, i),
			    &stacks, sink, error))
			return false;
	return stack_texts_finish(&stacks, error);
}
