/*
 * A per-thread clock that advances only while the thread is off the CPU. The idle task has one per
 * CPU, which advances while another task runs there. The trace is read on demand.
 */
#pragma once

#include "model/filter.h"
#include "store/read/sched_event_types.h"

#define SLEEP_UNKNOWN (-1)

struct sleep_clocks;

/* Call durations are always in nanoseconds, so they cannot be compared with sleeps in ticks. */
static inline bool sleep_clocks_exist(const struct trace *trace)
{
	return sched_has_switches(trace) && sched_has_off_cpu_states(trace) && !trace->ticks;
}

/* `from` is the earliest time that will be passed to sleep_clocks_read(). */
struct sleep_clocks *sleep_clocks_create(struct trace *trace, struct time_bound from,
					 GError **error);
void sleep_clocks_destroy(struct sleep_clocks *clocks);

/*
 * Returns the clock of `thread` at `ts`, when it was running. `ts` should not decrease: an earlier
 * time gives SLEEP_UNKNOWN if the thread has slept more than about 256 times since.
 */
int64_t sleep_clocks_read(struct sleep_clocks *clocks, const struct stored_thread *thread,
			  int32_t cpu, int64_t ts);

/*
 * Whether the clock of `thread` may have missed a sleep between `from` and `to`. Call it after
 * sleep_clocks_read() for `to`.
 */
bool sleep_clocks_have_gap(const struct sleep_clocks *clocks, const struct stored_thread *thread,
			   int64_t from, int64_t to);

/* Returns the number of intervals so far that an unrecorded switch truncated. */
uint64_t sleep_clocks_count_mismatches(const struct sleep_clocks *clocks);

bool sleep_clocks_finish(struct sleep_clocks *clocks, GError **error);

/* Returns a key below 2^33 that identifies `thread` or, for the idle task, `cpu`. */
static inline uint64_t get_thread_or_idle_key(const struct stored_thread *thread, int32_t cpu)
{
	return thread->tid ? thread->index : 1ULL << 32 | (uint32_t)cpu;
}
