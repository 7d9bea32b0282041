/* Finds the time of the selected threads in each state, and the causes of long intervals. */
#pragma once

#include "store/read/state_reader.h"

enum {
	SCHED_STATE_COUNT = STATE_STOPPED + 1
};

struct explain_request {
	const struct filter *filter;
	size_t intervals_per_state;
	double min_percent; /* of the total time; the intervals of a state with less are omitted */
};

struct state_total {
	int64_t dur;
	uint64_t count;
	uint64_t truncated_count;
};

/* The sum of the runs or spans with one kind, name and task that overlap an interval. */
struct overlap_total {
	const char *kind;
	const char *name;		/* may be NULL */
	const struct stored_task *task; /* may be NULL */
	struct state_total total;
};

/* An interval of a selected thread, or a sleep in the chain of its wakers. */
struct explained_interval {
	struct state_interval interval; /* without strings */
	uint32_t rank;			/* 1-based; shared by an interval and its chain */
	struct time_window window;	/* the part of `interval` in the filter's time window */
	const struct span_set *spans;	/* further restricts `window`; may be NULL */
	int64_t dur;			/* of the part in `window` and `spans` */
	const char *syscall;		/* may be NULL */
	const char *interrupt;		/* the handler that ended the sleep; may be NULL */
	bool waker_was_active; /* the waker did not block since the chain's first sleep began */
	GArray *overlaps;      /* of struct overlap_total, longest first */
};

struct explanation {
	struct state_total states[SCHED_STATE_COUNT];
	struct state_total all_states;
	GArray *intervals; /* of struct explained_interval; each is followed by its chain */
	unsigned int thread_count;
	bool has_incomplete_chain;
	bool trace_has_syscalls;
	bool trace_has_interrupts;
	bool trace_has_faults;
	bool trace_has_block_requests;
	GStringChunk *strings;
};

/* `explanation` must be zeroed, and needs explanation_deinit() even after a failure. */
bool explanation_init(struct explanation *explanation, struct trace *trace,
		      const struct explain_request *request, GError **error);
void explanation_deinit(struct explanation *explanation);

/* Sets `syscall`, `interrupt` and `overlaps` of each interval. explanation_init() calls it. */
bool explanation_find_overlaps(struct explanation *explanation, struct trace *trace,
			       GError **error);

bool explanation_write_states(const struct explanation *explanation, const struct trace *trace,
			      struct row_sink *sink, GError **error);
bool explanation_write_intervals(const struct explanation *explanation, const struct trace *trace,
				 struct row_sink *sink, GError **error);

static inline bool sched_state_is_blocked(enum sched_state state)
{
	return state != STATE_RUNNING && !sched_state_is_waiting(state);
}

/* The sum saturates at INT64_MAX. `dur` is not negative. */
static inline void state_total_add(struct state_total *total, int64_t dur, bool is_truncated)
{
	total->dur += MIN(dur, INT64_MAX - total->dur);
	total->count++;
	total->truncated_count += is_truncated;
}

static inline struct filter filter_from_window(struct time_window window)
{
	return (struct filter){ .from = { .set = true, .value = window.from },
				.to = { .set = true, .value = window.to } };
}
