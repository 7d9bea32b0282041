/*
 * Reads the stored scheduler states of a trace, in the order of the switches that end them. With a
 * time window, it reads only the blocks of rows that overlap the window.
 *
 * Call state_reader_create(), then state_reader_next() until it returns NULL, then
 * state_reader_finish().
 */
#pragma once

#include "model/filter_match.h"
#include "model/span_set.h"
#include "store/read/trace.h"
#include "store/schema/state_interval.h"

enum state_read_mode {
	READ_EACH_STATE,
	/*
	 * A sleep includes the wait that follows it, and so lasts from the switch-out to the
	 * switch-in. There is no STATE_RUNNABLE.
	 */
	READ_ON_AND_OFF_CPU,
};

/* Counts of the rows that were read, whether or not they passed the filter. */
struct state_read_stats {
	uint64_t loss_count;	       /* intervals truncated by a loss */
	uint64_t missing_switch_count; /* intervals truncated by an unrecorded switch */
	uint64_t foreign_count;	       /* runs outside perf's PID namespace; never returned */
};

static inline struct span_owner state_interval_get_owner(const struct state_interval *interval)
{
	return (struct span_owner){ .tid = interval->task->thread->tid, .cpu = interval->cpu };
}

/* Whether `interval`, which passed `filter`, also ends in its time window and spans. */
bool state_interval_ends_in_filter(const struct state_interval *interval, const struct trace *trace,
				   const struct filter *filter);

struct state_reader;

/*
 * `filter`, which may be NULL, selects intervals by task, by CPU and by overlap with its time
 * window and spans. Its event globs are ignored. The runs include the idle task's, with tid 0.
 */
struct state_reader *state_reader_create(struct trace *trace, const struct filter *filter,
					 enum state_read_mode mode, GError **error);
void state_reader_destroy(struct state_reader *reader);

typedef struct state_reader StateReader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StateReader, state_reader_destroy)

/*
 * Returns NULL at the end or after a failure. The interval is valid until the next call, and its
 * strings until state_reader_destroy(). It is not clipped to the window, and has no priority.
 */
const struct state_interval *state_reader_next(struct state_reader *reader);

/* Fails if state_reader_next() did. */
bool state_reader_finish(struct state_reader *reader, GError **error);

/* Returns the duration of the part of `interval` in the filter's time window and spans. */
int64_t state_reader_clip_duration(const struct state_reader *reader,
				   const struct state_interval *interval);

struct state_read_stats state_reader_get_stats(const struct state_reader *reader);
