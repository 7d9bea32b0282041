/* Selects the run queue waits that count as latency, and lists the longest. */
#include "analysis/sched/sched_summary.h"
#include "base/cleanup.h"
#include "base/top_n.h"

bool sched_has_waits(const struct trace *trace, enum sched_waits waits)
{
	return sched_has_off_cpu_states(trace) &&
	       (waits == WAITS_PREEMPTED || sched_has_wakeups(trace));
}

bool sched_wait_is_selected(const struct state_interval *wait, const struct trace *trace,
			    const struct sched_request *request)
{
	const bool preempted = wait->state == STATE_PREEMPTED;

	return sched_state_is_waiting(wait->state) && !state_interval_is_empty(wait) &&
	       request->waits != (preempted ? WAITS_WAKEUP : WAITS_PREEMPTED) &&
	       state_interval_ends_in_filter(wait, trace, request->filter);
}

static bool write_wait_rows(const struct trace *trace, struct top_n *longest, struct row_sink *sink,
			    struct sched_result *result, GError **error)
{
	const struct column columns[] = {
		sched_make_column(trace, (struct column){ "ts", UNIT_TIMESTAMP }),
		sched_make_column(trace, (struct column){ "latency", UNIT_DURATION }),
		{ "cpu" },
		{ "pid" },
		{ "tid" },
		{ "comm" },
		{ "after" },
		{ "truncated" },
	};
	g_autoptr(GPtrArray) waits = top_n_extract_sorted(longest);

	if (!sink->begin(sink, columns, G_N_ELEMENTS(columns), error))
		return false;
	for (size_t i = 0; i < waits->len; i++) {
		const struct state_interval *wait = waits->pdata[i];
		const struct value values[G_N_ELEMENTS(columns)] = {
			value_integer(wait->from),
			value_integer(wait->to - wait->from),
			value_from_id(wait->cpu),
			value_from_id(wait->task->thread->pid),
			value_from_id(wait->task->thread->tid),
			value_text(wait->task->comm),
			value_text(wait->state == STATE_PREEMPTED ? "preemption" : "wakeup"),
			value_integer(wait->truncation != 0),
		};

		result->has_truncated |= wait->truncation != 0;
		if (!sink->row(sink, values, error))
			return false;
	}
	return true;
}

bool sched_write_slowest(struct trace *trace, const struct sched_request *request,
			 struct row_sink *sink, struct sched_result *result, GError **error)
{
	CLEANUP(top_n_deinit)
	struct top_n longest = { .limit = request->limit,
				 .item_size = sizeof(struct state_interval) };
	g_autoptr(StateReader) reader =
		state_reader_create(trace, request->filter, READ_EACH_STATE, error);

	if (!reader)
		return false;
	for (const struct state_interval *wait; (wait = state_reader_next(reader));) {
		if (sched_wait_is_selected(wait, trace, request))
			top_n_insert(&longest, (uint64_t)wait->to - (uint64_t)wait->from, wait->to,
				     wait);
	}
	result->read_stats = state_reader_get_stats(reader);
	if (!state_reader_finish(reader, error))
		return false;
	return write_wait_rows(trace, &longest, sink, result, error);
}
