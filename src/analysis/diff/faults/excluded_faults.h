/* Classifies faults that the other side was not configured to record. */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/* Assigns CAUSE_OTHER_PROCESS to the faults of threads that are not compared. */
void classify_other_processes(struct diff_side *side);

/* Classifies faults of side `s` in a CPU mode or at a kernel address that the other side omits. */
void classify_excluded_faults(struct fault_diff *diff, int s);
