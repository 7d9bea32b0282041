/* The time from a thread's switch-out or wake-up to its switch-in: a sleep, a wait, or both. */
#pragma once

#include "import/trackers/sched/sched_coverage.h"
#include "store/write/state_writer.h"

/* A zeroed struct is a period in which nothing has been observed. */
struct off_cpu_period {
	/* The interval that the switch-out began; `task` is NULL if none was recorded. */
	struct state_interval first;
	/* The wait after a wake-up; `task` is NULL if none was recorded. */
	struct state_interval wait;
	bool is_queued;	      /* wait.from is from sched_wakeup, and so final */
	bool left_coverage;   /* the thread was queued on a CPU that is not recorded */
	int64_t last_wake_ts; /* of the latest wake-up event */
};

/* Starts `period` with the switch-out that ends `run`. */
void off_cpu_period_begin(struct off_cpu_period *period, const struct state_interval *run);

/* Moves a waiting thread to the run queue of `cpu`, which may be UNKNOWN_ID. */
void off_cpu_period_set_cpu(struct off_cpu_period *period, int32_t cpu);

/*
 * Writes the intervals of `period` and clears it. `truncation` is 0 if a switch-in ends it at `ts`,
 * and TRUNCATED_BY_MISSING_SWITCH if it ended at an unknown earlier time.
 */
void off_cpu_period_end(struct off_cpu_period *period, const struct sched_coverage *coverage,
			struct state_writer *writer, int64_t ts, uint8_t truncation);
