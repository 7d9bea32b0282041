/* tracedb sched */
#include "analysis/sched/sched_summary.h"

#include "cli/session.h"

#include <inttypes.h>

static const struct cli_option own_options[] = {
	{ "by", "KEY", "the grouping key; thread by default",
	  .choices = CHOICES("thread", "process", "comm", "cpu", "tid", "pid") },
	{ "sort", "COLUMN", "the column to rank by; max_latency by default",
	  .choices = CHOICES("max_latency", "mean_latency", "runtime", "switches") },
	{ "waits", "KIND", "which waits for a CPU count as latency; all by default",
	  .choices = CHOICES("all", "wakeup", "preemption") },
	{ "slowest", "N", "list the N longest waits instead" },
	{ 0 },
};

static const struct trace_requirement need = {
	sched_has_switches,
	"context switches",
	"record with 'perf sched record', 'trace-cmd record -e sched' or, without root, "
	"'perf record --switch-events'; perf's -F, or an import of some threads, keeps too few of a tracepoint's events",
};

static bool read_request(struct invocation *call, struct sched_request *request, GError **error)
{
	static const enum sched_key keys[] = {
		SCHED_BY_THREAD, SCHED_BY_PROCESS, SCHED_BY_COMM,
		SCHED_BY_CPU,	 SCHED_BY_THREAD,  SCHED_BY_PROCESS
	};
	int64_t slowest = G_MAXINT32;

	if (option_is_set(call, "slowest") &&
	    (option_is_set(call, "by") || option_is_set(call, "sort")))
		return fail_with_code(
			error, ERROR_USAGE,
			"--slowest lists single waits, so it takes no --by or --sort");
	if (call->filter.events)
		return fail_with_code(error, ERROR_USAGE,
				      "sched reads all scheduler events, so it takes no --event");
	if (!option_get_integer(call, "slowest", 1, G_MAXINT32, &slowest, error))
		return false;
	*request = (struct sched_request){ &call->filter, keys[option_get_choice(call, "by")],
					   option_get_choice(call, "sort"),
					   option_get_choice(call, "waits"),
					   (size_t)MIN(call->limit, (uint64_t)slowest) };
	return true;
}

static void print_notes(struct invocation *call, const struct trace *trace,
			const struct sched_result *result)
{
	const struct state_read_stats *stats = &result->read_stats;

	if (result->has_truncated)
		invocation_print_note(
			call,
			"where 'truncated' is not 0, times are lower bounds: the start or end of an interval was not recorded");
	if (stats->loss_count)
		invocation_print_note(call, "intervals truncated by lost events: %" PRIu64,
				      stats->loss_count);
	if (stats->missing_switch_count)
		invocation_print_note(
			call,
			"switches are missing, as when only some threads or CPUs are recorded; intervals truncated or excluded: %" PRIu64,
			stats->missing_switch_count);
	if (stats->foreign_count)
		invocation_print_note(
			call,
			"%" PRIu64 " switches of threads outside perf's PID namespace are excluded",
			stats->foreign_count);
	if (trace->ticks)
		invocation_print_note(call,
				      "the clock is not a time, so these figures are its ticks");
}

static bool run_sched(struct invocation *call, GError **error)
{
	CLEANUP(session_deinit) struct session session = { call };
	const bool slowest = option_is_set(call, "slowest");
	struct sched_request request;
	struct sched_result result = { 0 };

	if (!read_request(call, &request, error))
		return false;

	struct trace *trace = session_open_trace(&session, call->operands[0], &need, error);

	if (!trace || !(slowest ? sched_write_slowest : sched_write_summary)(
			      trace, &request, invocation_begin_rows(call), &result, error))
		return false;
	if (!invocation_end_rows(call) && call->limit)
		invocation_print_note(call, "no %s %s", slowest ? "wait for a CPU" : "switch",
				      filter_is_empty(&call->filter) ? "was recorded"
								     : "passes the filters");
	if (!sched_has_off_cpu_states(trace))
		invocation_print_note(
			call,
			"latency is unknown, since the import left out CPUs on which a thread could have run");
	else if (!sched_has_waits(trace, request.waits))
		invocation_print_note(call,
				      "wake-up latency is unknown: record sched:sched_waking too, "
				      "or see '--waits preemption'");
	print_notes(call, trace, &result);
	return true;
}

const struct command sched_command = {
	.name = "sched",
	.usage = "[TRACE]",
	.summary = "show each thread's run time, switches and scheduling latency",
	.description = "Latency is the wait for a CPU: from a wake-up or a preemption until the "
		       "thread runs. max_latency_ts is when the longest wait began.",
	.example = "tracedb sched\ntracedb sched --by process --sort runtime --limit 10\n"
		   "tracedb sched --slowest 5 --waits wakeup --comm 'nginx*'",
	.options = OPTION_GROUPS(own_options, limit_options, filter_options, span_options,
				 format_options, output_options, symbol_options),
	.max_operands = 1,
	.completion = COMPLETE_TRACE_OR_FILE,
	.paged = true,
	.run = run_sched,
};
