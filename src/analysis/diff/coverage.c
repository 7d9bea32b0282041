#include "analysis/diff/coverage.h"

#include "store/read/scan.h"

static void extend_window(struct time_window *window, int64_t ts)
{
	if (ts)
		*window = (struct time_window){ .from = MIN(window->from, ts),
						.to = MAX(window->to, ts) };
}

/* Old versions of perf write no thread map, but list kernel threads only when system-wide. */
static bool is_system_wide(const struct trace *trace)
{
	for (size_t i = 0; i < trace->thread_count; i++) {
		if (trace->threads[i].tid == 2 && !g_strcmp0(trace->threads[i].comm, "kthreadd"))
			return true;
	}
	return trace_has_feature(trace, TRACE_SYSTEM_WIDE);
}

/*
 * With enable_on_exec, perf covers the command from exec to exit, even where it has no samples. In
 * other modes, fork and exit records do not extend the window: perf enables them before its events.
 */
static void compute_window(struct coverage *coverage, const struct trace *trace)
{
	coverage->window = (struct time_window){ .from = trace->first_ts, .to = trace->last_ts };
	for (size_t i = 0; i < trace->types->len; i++)
		coverage->from_exec |= ((const struct stored_type *)trace->types->pdata[i])
					       ->sampling.starts_at_exec;
	coverage->system_wide = trace_has_feature(trace, TRACE_SCOPE) && !coverage->from_exec &&
				is_system_wide(trace);
	for (size_t i = 0; coverage->from_exec && i < trace->task_count; i++) {
		extend_window(&coverage->window, trace->tasks[i].start_ts);
		extend_window(&coverage->window, trace->tasks[i].thread->end_ts);
	}
}

/* A loss on an unknown CPU may have begun before the last record of another CPU. */
static bool count_losses(struct coverage *coverage, struct trace *trace, GError **error)
{
	const struct stored_type *losses = trace_find_type(trace, ROLE_LOSS, NULL);
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);
	uint64_t located_count = 0;

	if (!scan)
		return false;
	if (losses && !scan_add(scan, losses, SCAN_COLUMNS("count"), NULL, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));)
		located_count +=
			row->context.cpu == UNKNOWN_ID ? 0 : (uint64_t)scan_get_integer(row, 0);
	coverage->lost = diagnostics_get_count(&trace->diagnostics, DIAGNOSTIC_LOST_EVENTS);
	coverage->has_untimed_losses = located_count < coverage->lost;
	if (diagnostics_get_count(&trace->diagnostics, DIAGNOSTIC_GAPS))
		coverage->lost = UINT64_MAX;
	return scan_finish(scan, error);
}

bool coverage_init(struct coverage *coverage, struct trace *trace, GError **error)
{
	*coverage = (struct coverage){ 0 };
	if (!loss_intervals_init(&coverage->gaps, trace, NULL, error))
		return false;
	compute_window(coverage, trace);
	return count_losses(coverage, trace, error);
}

void coverage_deinit(struct coverage *coverage)
{
	loss_intervals_deinit(&coverage->gaps);
}

enum coverage_state coverage_get_state(const struct coverage *coverage, int64_t ts)
{
	if (loss_intervals_overlap(&coverage->gaps, ts, ts))
		return COVERAGE_LOST;
	if (ts < coverage->window.from)
		return COVERAGE_BEFORE_START;
	return ts > coverage->window.to ? COVERAGE_AFTER_END : COVERAGE_RECORDING;
}

bool is_followed_by_perf(const struct trace *trace, const struct stored_thread *thread)
{
	/* With -p, the command that only sets the duration keeps the temporary comm perf-exec. */
	return trace_has_feature(trace, TRACE_TASK_RECORDS) && thread->comm &&
	       strcmp(thread->comm, "perf-exec") != 0;
}
