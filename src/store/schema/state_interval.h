/*
 * A row of _thread_states. Its `ctx` is a packed struct row_context, whose flags hold the state and
 * the waker's context, and whose preempt count holds the truncation causes. The views decode those
 * bits, so the values of the enums are fixed.
 */
#pragma once

#include "store/schema/row_context.h"

enum sched_state {
	STATE_RUNNING,
	STATE_RUNNABLE, /* after a wake-up */
	STATE_PREEMPTED,
	STATE_SLEEPING, /* also any blocked state that the trace does not identify */
	STATE_UNINTERRUPTIBLE,
	STATE_IDLE,
	STATE_STOPPED,
};

enum waker_context {
	WAKER_UNKNOWN,
	WAKER_TASK,
	WAKER_SOFTIRQ,
	WAKER_HARDIRQ,
	WAKER_NMI,
};

/* Why an interval is a lower bound. */
enum truncation_cause {
	TRUNCATED_BY_BOUNDARY = 1 << 0, /* the start or end of the trace */
	TRUNCATED_BY_LOSS = 1 << 1,
	TRUNCATED_BY_MISSING_SWITCH = 1 << 2,
};

#define STATE_MASK 7
#define WAKER_CONTEXT_SHIFT 3
#define WAKER_CONTEXT_MASK 7
#define STATE_FLAG_FOREIGN 0x40
#define STATE_FLAG_AFTER_SLEEP 0x80

struct stored_task;

struct waker {
	enum waker_context context;
	const struct stored_task *task; /* NULL unless `context` is WAKER_TASK */
	int32_t cpu; /* of the interrupt, or UNKNOWN_ID; valid only if waker_is_interrupt() */
};

static inline bool waker_is_interrupt(const struct waker *waker)
{
	return waker->context != WAKER_UNKNOWN && waker->context != WAKER_TASK;
}

/* The switch-out that ends a run, or that precedes an interval off the CPU. */
struct switch_out {
	int64_t id;	   /* of the event, for a run; otherwise 0 */
	int64_t stack_id;  /* 0 without a stack */
	const char *state; /* as the kernel prints it; NULL if unrecorded */
	int32_t priority;
	bool has_priority;
	/* The thread is outside perf's PID namespace, so its task is perf's tid 0. */
	bool is_foreign;
	const char *foreign_comm;
};

/* A truncated interval may be empty: it then only records a switch, or that one is missing. */
struct state_interval {
	enum sched_state state;
	const struct stored_task *task;
	/* Of the run, of the run queue, or that the thread left to sleep; or UNKNOWN_ID. */
	int32_t cpu;
	int64_t from;
	int64_t to;
	uint8_t truncation; /* a mask of enum truncation_cause */
	/* STATE_RUNNABLE only: the previous row is the complete sleep that ends at `from`. */
	bool follows_sleep;
	struct switch_out switch_out;
	struct waker waker; /* of the wake-up that ends a sleep or starts STATE_RUNNABLE */
};

static inline bool sched_state_is_waiting(enum sched_state state)
{
	return state == STATE_RUNNABLE || state == STATE_PREEMPTED;
}

static inline bool state_interval_is_empty(const struct state_interval *interval)
{
	return interval->truncation && interval->from == interval->to;
}

static inline bool switch_out_is_preemption(const struct switch_out *out)
{
	return out->state && *out->state == 'R';
}
