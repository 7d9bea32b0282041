/* Compares the page faults of two traces: each gets a partner, or a cause for having none. */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/* Indexed by enum fault_cause; NULL-terminated. */
extern const char *const fault_cause_names[];

/*
 * `filter` may be NULL. It applies after matching, and a pair is kept if either fault passes, since
 * the tools differ in clocks, pids and the time at which a thread's comm changes.
 */
struct fault_diff *fault_diff_create(struct trace *a, struct trace *b, const struct filter *filter,
				     GError **error);
void fault_diff_destroy(struct fault_diff *diff);

typedef struct fault_diff FaultDiff;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FaultDiff, fault_diff_destroy)

/* The causes of faults in compared processes, within the recording window of both sides. */
#define CAUSES_OF_THE_PROGRAM                                                                      \
	(~(1U << CAUSE_OTHER_PROCESS | 1U << CAUSE_BEFORE_START | 1U << CAUSE_AFTER_END |          \
	   1U << CAUSE_TRACER))

/* The causes of faults that the other side would have counted too. */
#define CAUSES_COMPARABLE (1U << CAUSE_MATCHED | 1U << CAUSE_SAMPLED | 1U << CAUSE_UNMATCHED)

/* Returns the number of faults of `side` whose cause is in the bit mask `causes`. */
uint64_t diff_side_count(const struct diff_side *side, uint32_t causes);

/* Returns a short description of `cause` for this diff. */
const char *fault_diff_explain(const struct fault_diff *diff, enum fault_cause cause);

/*
 * Appends plain text: the result, an empty line, how each side was recorded, the compared threads,
 * and any advice. Names from the recordings are not escaped.
 */
void fault_diff_append_summary(const struct fault_diff *diff, GString *text);
