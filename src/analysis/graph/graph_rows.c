/* Writes individual calls as rows: all of them, or the slowest. */
#include "analysis/graph/graph_walk.h"
#include "analysis/sched/sleep_clock.h"
#include "base/cleanup.h"
#include "base/top_n.h"

struct call_rows {
	struct graph_visitor visitor;
	const struct graph_request *request;
	struct row_sink *sink;
	struct top_n slowest;
	enum column_unit time_unit;
};

static bool add_row(struct graph_visitor *visitor, G_GNUC_UNUSED struct graph_thread *thread,
		    const struct graph_call *call, GError **error)
{
	struct row_sink *sink = ((struct call_rows *)visitor)->sink;
	const struct value values[] = {
		value_integer(call->id),
		value_integer_or_null(call->parent_id, call->parent_id),
		value_integer(call->ts),
		value_integer_or_null(call->returned, call->dur),
		value_integer_or_null(call->self >= 0, call->self),
		value_integer(call->depth),
		value_from_id(call->context.cpu),
		value_from_id(call->task->thread->pid),
		value_from_id(call->task->thread->tid),
		value_text(call->task->comm),
		value_text(call->function->name),
		value_integer_or_null(call->has_retval, call->retval),
		value_text(call->caller),
		value_text(call->entered ? call->args : NULL),
	};

	return sink->row(sink, values, error);
}

static bool add_row_without_entry(struct graph_visitor *visitor, struct graph_thread *thread,
				  const struct graph_call *call, GError **error)
{
	if (call->entered || !call->counted)
		return true;
	return add_row(visitor, thread, call, error);
}

bool graph_write_rows(struct trace *trace, const struct graph_request *request,
		      struct row_sink *sink, struct graph_walk_stats *outcome, GError **error)
{
	const struct column columns[] = {
		{ "id" },
		{ "parent_id" },
		{ "ts", trace_get_time_unit(trace) },
		{ "dur", UNIT_DURATION },
		{ "self", UNIT_DURATION },
		{ "depth" },
		{ "cpu" },
		{ "pid" },
		{ "tid" },
		{ "comm" },
		{ "symbol" },
		{ "retval" },
		{ "caller" },
		{ "args" },
	};
	struct call_rows rows = { .visitor = { .enter = add_row,
					       .leave = add_row_without_entry,
					       .needs_details = true },
				  .request = request,
				  .sink = sink };

	if (!sink->begin(sink, columns, G_N_ELEMENTS(columns), error))
		return false;
	return graph_walk(trace, request, &rows.visitor, outcome, error);
}

static bool rank_call(struct graph_visitor *visitor, G_GNUC_UNUSED struct graph_thread *thread,
		      const struct graph_call *call, G_GNUC_UNUSED GError **error)
{
	struct call_rows *rows = (struct call_rows *)visitor;

	if (call->counted && (!rows->request->functions || call->function->matches))
		top_n_insert(&rows->slowest, MAX(call->dur, 0), call->id, call);
	return true;
}

static bool add_slow_row(struct row_sink *sink, const struct graph_call *call, GError **error)
{
	const struct value values[] = {
		value_integer(call->id),
		value_integer(call->ts),
		value_from_id(call->context.cpu),
		value_from_id(call->task->thread->tid),
		value_text(call->task->comm),
		value_text(call->function->name),
		value_integer(call->dur),
		value_integer_or_null(call->self >= 0, call->self),
		value_integer_or_null(call->asleep >= 0, call->asleep),
	};

	return sink->row(sink, values, error);
}

static bool write_slowest_rows(struct graph_visitor *visitor, GError **error)
{
	struct call_rows *rows = (struct call_rows *)visitor;
	const struct column columns[] = {
		{ "id" },
		{ "ts", rows->time_unit },
		{ "cpu", .optional = true },
		{ "tid", .optional = true },
		{ "comm" },
		{ "symbol" },
		{ "dur", UNIT_DURATION },
		{ "self", UNIT_DURATION, .optional = true },
		{ "asleep", UNIT_DURATION },
	};
	g_autoptr(GPtrArray) calls = top_n_extract_sorted(&rows->slowest);

	if (!rows->sink->begin(rows->sink, columns, G_N_ELEMENTS(columns) - !visitor->needs_sleeps,
			       error))
		return false;
	for (size_t i = 0; i < calls->len; i++) {
		if (!add_slow_row(rows->sink, calls->pdata[i], error))
			return false;
	}
	return true;
}

static void call_rows_deinit(struct call_rows *rows)
{
	top_n_deinit(&rows->slowest);
}

bool graph_write_slowest(struct trace *trace, const struct graph_request *request, size_t count,
			 struct row_sink *sink, struct graph_walk_stats *outcome, GError **error)
{
	CLEANUP(call_rows_deinit)
	struct call_rows rows = {
		.visitor = { .leave = rank_call,
			     .finish = write_slowest_rows,
			     .needs_sleeps = sleep_clocks_exist(trace) },
		.request = request,
		.sink = sink,
		.slowest = { .limit = count, .item_size = sizeof(struct graph_call) },
		.time_unit = trace_get_time_unit(trace),
	};

	return graph_walk(trace, request, &rows.visitor, outcome, error);
}
