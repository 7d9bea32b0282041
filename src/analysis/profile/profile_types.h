/* The request for a profile, and its result. profile.h has the operations. */
#pragma once

#include "analysis/profile/profile_irq.h"
#include "analysis/stack_view.h"
#include "model/filter.h"

enum profile_source {
	PROFILE_BEST, /* perf's first sampling event, else calls, else the event with most stacks */
	PROFILE_EVENTS,	 /* samples weighted by period, other events by count */
	PROFILE_FAULTS,	 /* page faults, deduplicated across the events that record them */
	PROFILE_CALLS,	 /* function_graph calls weighted by self time */
	PROFILE_OFF_CPU, /* offcpu-time samples, else sched_switch stacks, by time asleep */
};

enum profile_split {
	SPLIT_COMM = 1 << 0,
	SPLIT_PID = 1 << 1,
	SPLIT_TID = 1 << 2,
	SPLIT_CPU = 1 << 3,
	SPLIT_IRQ = 1 << 4,
};

/* A zeroed struct requests PROFILE_BEST for the whole trace. */
struct profile_request {
	const struct filter *filter; /* its event globs restrict the event selection */
	enum profile_source source;
	unsigned int split;		/* enum profile_split flags */
	const struct stored_type *type; /* if not NULL, overrides the event selection */
	bool preempted; /* PROFILE_OFF_CPU also counts the time after a preemption */
};

/* Members that profile_request.split does not select are NULL, UNKNOWN_ID or IRQ_LEVEL_UNKNOWN. */
struct profile_group {
	const char *comm; /* interned, so pointers can be compared */
	int32_t pid;
	int32_t tid;
	int32_t cpu;
	enum irq_level irq;
};

/* Several items can have the same symbols, since their frames may differ only in address. */
struct profile_item {
	struct display_stack stack;
	struct profile_group group;
	uint64_t weight;
	uint64_t samples; /* number of samples, events, calls or sleeps */
};

struct profile {
	struct trace *trace;
	enum profile_source source; /* never PROFILE_BEST, and faults are PROFILE_EVENTS */
	/* the first type, if several PMUs or fault events are summed */
	const struct stored_type *type;
	const char *event; /* the event name, "function_graph" or "off-cpu" */
	const char *noun;  /* "samples", "events", "calls" or "sleeps" */
	bool timed;	   /* weights are nanoseconds */
	unsigned int split;
	uint64_t weight; /* total of all items */
	uint64_t samples;
	/* weight of the truncated stacks; valid after all items were read */
	uint64_t truncated_weight;
	size_t count;	  /* number of items */
	GPtrArray *notes; /* messages for the user about the event selection and exclusions */
	struct stack_view *view;

	/* Private. */
	struct profile_histogram *histogram;
	struct profile_item item;
	size_t visited;
};

#define profile_add_note(profile, ...)                                                             \
	g_ptr_array_add((profile)->notes, g_strdup_printf(__VA_ARGS__))
