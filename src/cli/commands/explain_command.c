/* tracedb explain */
#include "analysis/latency/explanation.h"

#include "cli/session.h"
#include "store/read/sched_event_types.h"

enum {
	DEFAULT_INTERVALS_PER_STATE = 2,
	DEFAULT_MIN_PERCENT = 1,
	MAX_INTERVALS_PER_STATE = 1000
};

static const struct cli_option own_options[] = {
	{ .name = "slowest",
	  .value = "N",
	  .help = "explain the N longest intervals of each state; by default 2, of each state with at least 1% of the time" },
	{ 0 },
};

static const struct trace_requirement requirement = {
	sched_has_switches,
	"context switches",
	"record with 'perf sched record -g' or 'trace-cmd record -e sched'",
};

static bool read_request(struct invocation *call, struct explain_request *request, GError **error)
{
	const struct filter *filter = &call->filter;
	int64_t interval_count = DEFAULT_INTERVALS_PER_STATE;

	if (filter->events)
		return fail_with_code(error, ERROR_USAGE,
				      "explain reads all scheduler events, so it takes no --event");
	if (!filter->tids && !filter->comms && !filter->pids)
		return fail_with_code(error, ERROR_USAGE, "explain needs --tid, --comm or --pid");
	if (!option_get_integer(call, "slowest", 1, MAX_INTERVALS_PER_STATE, &interval_count,
				error))
		return false;
	*request = (struct explain_request){
		.filter = filter,
		.intervals_per_state = (size_t)interval_count,
		.min_percent = option_is_set(call, "slowest") ? 0 : DEFAULT_MIN_PERCENT,
	};
	return true;
}

static void print_missing_events(struct invocation *call, const struct trace *trace,
				 const struct explanation *explanation)
{
	bool has_sleep = false, has_run = false, lacks_stack = false;

	for (size_t i = 0; i < explanation->intervals->len; i++) {
		const struct state_interval *interval =
			&g_array_index(explanation->intervals, struct explained_interval, i)
				 .interval;
		const bool is_blocked = sched_state_is_blocked(interval->state);

		has_sleep |= is_blocked;
		has_run |= interval->state == STATE_RUNNING;
		lacks_stack |= is_blocked && !interval->switch_out.stack_id;
	}

	const struct {
		bool applies;
		const char *text;
	} notes[] = {
		{ has_sleep && !sched_has_wakeups(trace),
		  "wakers are unknown, and a sleep includes the wait after it: record sched:sched_waking" },
		{ explanation->has_incomplete_chain && sched_has_wakeups(trace),
		  "a chain of wakers ends early: it exceeds the length limit or the recording, or needs sched:sched_waking and sched:sched_switch of all threads" },
		{ lacks_stack,
		  "a sleep has no stack: record sched:sched_switch with perf's -g or trace-cmd's -T" },
		{ has_sleep && !explanation->trace_has_syscalls,
		  "system calls are unknown: record raw_syscalls:*" },
		{ explanation->states[STATE_UNINTERRUPTIBLE].count &&
			  !explanation->trace_has_block_requests,
		  "disk requests are unknown: record block:*" },
		{ !explanation->trace_has_interrupts,
		  "interrupts are unknown: record irq:* and, on x86, irq_vectors:*" },
		{ has_run && !explanation->trace_has_faults,
		  "time in faults is unknown: record page-faults, minor-faults and major-faults with perf's -c 1 -d" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
		if (notes[i].applies)
			invocation_print_note(call, "%s", notes[i].text);
}

static void print_notes(struct invocation *call, const struct trace *trace,
			const struct explanation *explanation)
{
	if (!explanation->thread_count) {
		invocation_print_note(call, "no thread state passes the filters");
		return;
	}
	if (explanation->thread_count > 1)
		invocation_print_note(call, "the times are sums over %u threads; --tid selects one",
				      explanation->thread_count);
	if (explanation->all_states.truncated_count)
		invocation_print_note(
			call,
			"where 'truncated' is not 0, times are lower bounds: the start or end of an interval was not recorded");
	if (!sched_has_off_cpu_states(trace))
		invocation_print_note(
			call, "sleeps and waits are unknown, since the import excluded CPUs");
	if (trace->ticks)
		invocation_print_note(call, "the clock is not a time, so durations are its ticks");
	print_missing_events(call, trace, explanation);
}

static bool run_explain(struct invocation *call, GError **error)
{
	CLEANUP(session_deinit) struct session session = { call };
	CLEANUP(explanation_deinit) struct explanation explanation = { 0 };
	struct explain_request request;

	if (!read_request(call, &request, error))
		return false;

	struct trace *trace = session_open_trace(&session, call->operands[0], &requirement, error);

	if (!trace)
		return false;
	if (!explanation_init(&explanation, trace, &request, error))
		return false;
	if (!explanation_write_states(&explanation, trace, invocation_begin_rows(call), error))
		return false;
	if (!explanation_write_intervals(&explanation, trace, invocation_begin_rows(call), error))
		return false;
	invocation_end_rows(call);
	print_notes(call, trace, &explanation);
	return true;
}

const struct command explain_command = {
	.name = "explain",
	.usage = "[TRACE]",
	.summary = "show where a thread's time went, and what it waited for",
	.description = "Select the thread with --tid, --comm or --pid. The first result has the "
		       "time in each state. The second has the longest intervals, each followed "
		       "by its causes.",
	.example = "tracedb explain --tid 151\n"
		   "tracedb explain --comm 'nginx*' --time +10ms,+60ms --slowest 5",
	.options = OPTION_GROUPS(own_options, filter_options, span_options, format_options,
				 output_options, symbol_options),
	.max_operands = 1,
	.completion = COMPLETE_TRACE_OR_FILE,
	.paged = true,
	.run = run_explain,
};
