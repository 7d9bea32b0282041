/* Finds the event types of a trace that describe scheduling. */
#pragma once

#include "store/read/trace.h"

/* Each is NULL if the trace has no such rows, or if they were subsampled or filtered. */
struct sched_event_types {
	const struct stored_type *sched_switch;
	const struct stored_type *waking, *wakeup, *wakeup_new;
	const struct stored_type *migration, *exec;
	const struct stored_type *records; /* perf's switch records */
	/* context-switches samples with stacks, which accompany `records` */
	const struct stored_type *samples;
};

struct sched_event_types sched_event_types_from_trace(const struct trace *trace);

/* Whether `trace` has sched_switch events or switch records. */
bool sched_has_switches(const struct trace *trace);

/* Whether `trace` has the wake-up events that separate a sleep from the wait that follows it. */
bool sched_has_wakeups(const struct trace *trace);

/* False if the import excluded CPUs, which makes sleeps and waits unknown. */
static inline bool sched_has_off_cpu_states(const struct trace *trace)
{
	return !trace_has_feature(trace, TRACE_FILTERED_CPUS);
}
