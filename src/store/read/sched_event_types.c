#include "store/read/sched_event_types.h"

#include <linux/perf_event.h>

static bool is_subsampled(const struct stored_type *type)
{
	return type->sampled && sampling_skips_hits(&type->sampling);
}

static const struct stored_type *find_sched_tracepoint(const struct trace *trace, const char *event)
{
	const struct stored_type *type = trace_find_type(trace, ROLE_EVENT, event);

	return type && type->rows && !g_strcmp0(type->system, "sched") && !is_subsampled(type)
		       ? type
		       : NULL;
}

static const struct stored_type *find_switch_samples(const struct trace *trace)
{
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (type->sampled && type->stacks && type->sampling.type == PERF_TYPE_SOFTWARE &&
		    type->sampling.config == PERF_COUNT_SW_CONTEXT_SWITCHES)
			return type;
	}
	return NULL;
}

struct sched_event_types sched_event_types_from_trace(const struct trace *trace)
{
	const bool has_records = trace_count_rows(trace, ROLE_SWITCH);

	/* A thread's switch-in and wake-up are recorded in the context of another thread. */
	const bool has_all_threads = !trace_has_feature(trace, TRACE_FILTERED_THREADS);

	return (struct sched_event_types){
		.sched_switch = has_all_threads || has_records
					? find_sched_tracepoint(trace, "sched_switch")
					: NULL,
		.waking = has_all_threads ? find_sched_tracepoint(trace, "sched_waking") : NULL,
		.wakeup = has_all_threads ? find_sched_tracepoint(trace, "sched_wakeup") : NULL,
		.wakeup_new =
			has_all_threads ? find_sched_tracepoint(trace, "sched_wakeup_new") : NULL,
		.migration =
			has_all_threads ? find_sched_tracepoint(trace, "sched_migrate_task") : NULL,
		.exec = find_sched_tracepoint(trace, "sched_process_exec"),
		.records = has_records ? trace_find_type(trace, ROLE_SWITCH, NULL) : NULL,
		.samples = has_records ? find_switch_samples(trace) : NULL,
	};
}

bool sched_has_switches(const struct trace *trace)
{
	const struct sched_event_types types = sched_event_types_from_trace(trace);

	return types.sched_switch || types.records;
}

bool sched_has_wakeups(const struct trace *trace)
{
	const struct sched_event_types types = sched_event_types_from_trace(trace);

	return types.waking || types.wakeup;
}
