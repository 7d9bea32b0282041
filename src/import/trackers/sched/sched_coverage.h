/* Where a trace's context switches are complete: on which CPUs, for which threads and when. */
#pragma once

#include "base/idmap.h"
#include "store/read/loss_intervals.h"
#include "store/read/scan.h"
#include "store/read/sched_event_types.h"

/* A sequence of switches: those of a CPU or, in a per-thread recording, of a thread. */
struct track_coverage {
	struct loss_intervals losses; /* of the CPU */
	bool has_switches;
	int64_t last_switch_ts;
	int32_t current_tid; /* as of that switch */

	/* Without switches: the task and time of the first event, and whether others ran too. */
	const struct stored_task *first_task;
	int64_t first_event_ts;
	bool has_several_threads;
};

struct sched_coverage {
	/* Set by the caller. */
	struct trace *trace;
	struct sched_event_types types;
	bool is_previous_boot; /* selects the buffers of one boot */

	bool has_two_boots;
	bool is_per_thread;
	struct time_window extent; /* of the boot's events */
	struct track_coverage *tracks;
	size_t track_count;
	struct loss_intervals losses; /* of any CPU */
	struct loss_intervals gaps;   /* `losses`, and the times in which switches are missing */
	/* perf recorded sched_switch only in the context of some threads: switch-ins are missing.
	 */
	bool lacks_switch_ins;
	/* If not empty, ftrace had a pid filter, and only these tids have all their switches. */
	struct idmap traced_tids;
	/* Maps the tid of a thread group leader to that of the thread that may replace it by exec.
	 */
	struct idmap exec_callers;
	/* With two boots: maps a tid to a task of this boot. */
	struct idmap boot_tasks;
};

/* Whether `buffer` belongs to the selected boot. */
static inline bool sched_coverage_has_buffer(const struct sched_coverage *coverage, uint8_t buffer)
{
	const struct boot_map *map = trace_get_boot_map(coverage->trace, buffer);
	/* Only the current boot's map covers every address. */
	const bool is_previous = map && boot_map_relocate(map, 1) != 1;

	return is_previous == coverage->is_previous_boot;
}

/* Returns the index in `tracks` for an event of `task` on `cpu`. */
static inline size_t sched_coverage_get_track(const struct sched_coverage *coverage,
					      const struct stored_task *task, int32_t cpu)
{
	return coverage->is_per_thread ? task->thread->index : (size_t)MAX(cpu + 1, 0);
}

/* Whether a switch on `cpu`, which is an untrusted value, would have been recorded. */
static inline bool sched_coverage_has_cpu(const struct sched_coverage *coverage, int64_t cpu)
{
	if (coverage->is_per_thread)
		return true;
	if (cpu < 0 || cpu >= CTX_CPU_MASK)
		return false;

	const struct track_coverage *track = &coverage->tracks[cpu + 1];

	return track->has_switches || (track->first_task && !track->has_several_threads);
}

static inline bool sched_coverage_has_tid(const struct sched_coverage *coverage, int32_t tid)
{
	return !coverage->traced_tids.count || idmap_get(&coverage->traced_tids, (uint32_t)tid);
}

/* Whether `a` and `b` are the tids that an exec from a non-leader thread exchanges. */
static inline bool sched_coverage_is_exec_pair(const struct sched_coverage *coverage, int32_t a,
					       int32_t b)
{
	return a > 0 && b > 0 &&
	       (idmap_get(&coverage->exec_callers, a) == (uint64_t)b ||
		idmap_get(&coverage->exec_callers, b) == (uint64_t)a);
}

/* Returns the losses that can have dropped a switch of `track`. */
static inline const struct loss_intervals *
sched_coverage_get_losses(const struct sched_coverage *coverage, size_t track)
{
	return coverage->is_per_thread ? &coverage->losses : &coverage->tracks[track].losses;
}
