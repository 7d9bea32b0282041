/* Summarizes run time and scheduling latency by thread, process, comm or CPU. */
#pragma once

#include "store/read/sched_event_types.h"
#include "store/read/state_reader.h"

enum sched_key {
	SCHED_BY_THREAD,
	SCHED_BY_PROCESS,
	SCHED_BY_COMM,
	SCHED_BY_CPU,
};

enum sched_order {
	SCHED_SORT_MAX,
	SCHED_SORT_MEAN,
	SCHED_SORT_RUNTIME,
	SCHED_SORT_SWITCHES,
};

/* Which waits for a CPU count as latency. */
enum sched_waits {
	WAITS_ALL,
	WAITS_WAKEUP,
	WAITS_PREEMPTED,
};

struct sched_request {
	const struct filter *filter;
	enum sched_key key;
	enum sched_order order;
	enum sched_waits waits;
	size_t limit; /* maximum number of rows */
};

struct sched_result {
	struct state_read_stats read_stats;
	bool has_truncated; /* a written row includes a truncated interval */
};

/* Whether `trace` has the events to measure `waits`, so that the latency columns have values. */
bool sched_has_waits(const struct trace *trace, enum sched_waits waits);

/* Whether `wait` is a wait that `request` selects. It belongs to the time window in which it ends.
 */
bool sched_wait_is_selected(const struct state_interval *wait, const struct trace *trace,
			    const struct sched_request *request);

/* Returns `column`, without its time unit if the trace's clock counts ticks. */
static inline struct column sched_make_column(const struct trace *trace, struct column column)
{
	return trace->ticks ? (struct column){ column.name, UNIT_PLAIN, column.optional } : column;
}

/* Writes a row per key, excluding the idle task. */
bool sched_write_summary(struct trace *trace, const struct sched_request *request,
			 struct row_sink *sink, struct sched_result *result, GError **error);

/* Writes a row for each of the request->limit longest waits. */
bool sched_write_slowest(struct trace *trace, const struct sched_request *request,
			 struct row_sink *sink, struct sched_result *result, GError **error);
