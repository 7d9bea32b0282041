/*
 * Turns switches and wake-ups into state intervals. An interval is written when it ends, and a
 * sleep together with the wait that follows it. A run depends on the events of one CPU, so only
 * that CPU's losses truncate it. A thread that is off the CPU can resume on any, so every gap
 * truncates its interval.
 */
#pragma once

#include "import/trackers/sched/sched_coverage.h"
#include "store/write/state_writer.h"

/* One side of a context switch. */
struct switch_event {
	size_t track; /* see sched_coverage_get_track() */
	int64_t ts;
	int32_t cpu;
	int32_t tid;			/* as the event has it, which in a container is global */
	const struct stored_task *task; /* NULL if a thread that is switched in is unknown */
	struct switch_out out;		/* for a switch-out */
};

struct wakeup_event {
	int64_t ts;
	const struct stored_task *task;
	struct waker waker;
	/* The thread is on a run queue. False for sched_waking, which precedes that. */
	bool is_queued;
	/* Of the run queue; for sched_waking, where the thread last ran. May be UNKNOWN_ID. */
	int32_t target_cpu;
};

struct state_machine;

struct state_machine *state_machine_create(const struct sched_coverage *coverage,
					   struct state_writer *writer);
void state_machine_destroy(struct state_machine *machine);

typedef struct state_machine StateMachine;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StateMachine, state_machine_destroy)

void state_machine_switch_out(struct state_machine *machine, const struct switch_event *event);
void state_machine_switch_in(struct state_machine *machine, const struct switch_event *event);
void state_machine_wake_thread(struct state_machine *machine, const struct wakeup_event *event);
void state_machine_migrate_thread(struct state_machine *machine, const struct stored_task *task,
				  int32_t cpu);

/* `task` starts with an exec by `caller`, which is NULL unless it may be a non-leader thread. */
void state_machine_exec_task(struct state_machine *machine, const struct stored_task *task,
			     const struct stored_task *caller);

/* Returns the task that was last switched in on `track`, or NULL if it has left. */
const struct stored_task *state_machine_get_running_task(const struct state_machine *machine,
							 size_t track);

/* Writes the intervals that are open at the end of the trace. */
void state_machine_finish(struct state_machine *machine);
