/* Detects the faults that a tracer causes when it reads a user stack. */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/* Assigns CAUSE_TRACER to those faults of side `s`. */
void classify_tracer_faults(struct fault_diff *diff, int s);
