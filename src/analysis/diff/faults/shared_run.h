/* One run under two recorders: faults match by thread, data address and IP. */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/* Returns false only on an error. diff->relation is RUNS_SHARED if the traces are of one run. */
bool diff_shared_run(struct fault_diff *diff, GError **error);
