/*
 * The state that the passes of a fault diff share. Every fault starts as CAUSE_UNMATCHED, and a
 * pass classifies only faults that still have that cause, so the order of the passes is the
 * precedence of the causes.
 */
#pragma once

#include "analysis/diff/binary_renames.h"
#include "analysis/diff/coverage.h"
#include "analysis/faults/fault_reader.h"
#include "base/text.h"
#include "import/clocks/alignment.h"

enum fault_cause {
	CAUSE_MATCHED,
	CAUSE_OTHER_PROCESS,
	CAUSE_BEFORE_START,
	CAUSE_AFTER_END,
	CAUSE_TRACER,
	CAUSE_MODE_EXCLUDED,
	CAUSE_KERNEL_ADDRESS,
	CAUSE_NOT_COMPLETED,
	CAUSE_SAMPLED,
	CAUSE_LOST,
	CAUSE_UNMATCHED,
	CAUSE_COUNT,
};

enum run_relation {
	RUNS_SHARED, /* one run, recorded twice */
	RUNS_SEPARATE,
	RUNS_UNRELATED,
};

struct diff_fault {
	struct fault fault; /* its frame and region may come from the other side */
	uint32_t partner;   /* an index into the other side's faults, or NO_PARTNER */
	enum fault_cause cause : 8;
	bool inferred : 1; /* its symbol and binary are inferred from another run */
	bool region_inferred : 1;
};

/* The state of one thread in the diff. */
struct diff_thread {
	const struct stored_thread *thread;
	const char *name;	     /* its comm after binary_renames_map_comm(); may be NULL */
	struct diff_thread *partner; /* the paired thread of the other side, or NULL */
	uint32_t *faults;	     /* indexes into diff_side.faults, in time order */
	uint32_t count;
	bool compared; /* the other side followed it, or would have */
};

struct diff_side {
	struct trace *trace;
	struct fault_reader *reader;
	const struct fault_method *method;
	struct coverage coverage;
	struct diff_fault *faults; /* in order of time */
	size_t count;
	struct diff_thread *threads;	/* parallel to trace->threads */
	uint32_t *by_thread;		/* storage for each diff_thread.faults */
	uint64_t by_cause[CAUSE_COUNT]; /* weights, which add up to `total` */
	uint64_t total;
};

struct fault_diff {
	struct diff_side sides[2]; /* A and B */
	enum run_relation relation;
	struct binary_renames renames;
	struct clock_map clocks; /* for RUNS_SHARED */
	GPtrArray *frames;	 /* owns the frames created for inferred binaries */
};

static inline struct diff_thread *diff_get_thread(const struct diff_side *side,
						  const struct diff_fault *fault)
{
	return &side->threads[fault->fault.task->thread->index];
}

/* Returns fault `i` of `thread`. */
static inline struct diff_fault *diff_thread_get_fault(const struct diff_side *side,
						       const struct diff_thread *thread, size_t i)
{
	return &side->faults[thread->faults[i]];
}

#define PAGE_OFFSET(address) ((address) % 4096)

static inline bool is_unclassified(const struct diff_fault *fault)
{
	return fault->cause == CAUSE_UNMATCHED;
}

static inline void classify_fault(struct diff_fault *fault, enum fault_cause cause)
{
	if (is_unclassified(fault))
		fault->cause = cause;
}

static inline bool diff_is_sampled(const struct fault_diff *diff)
{
	return diff->sides[0].method->sampled || diff->sides[1].method->sampled;
}

static inline struct diff_thread *diff_thread_get_parent(const struct diff_side *side,
							 const struct diff_thread *thread)
{
	return thread->thread->parent ? &side->threads[thread->thread->parent->index] : NULL;
}

/* Returns the base name of `path` of side `s`, mapped so that it is equal on both sides. */
static inline const char *get_binary_name(const struct fault_diff *diff, int s, const char *path)
{
	return text_get_basename(binary_renames_map_path(&diff->renames, s, path));
}
