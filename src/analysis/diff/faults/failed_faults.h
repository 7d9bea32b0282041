/*
 * In separate runs, a fault that is absent from minor-faults and major-faults need not have failed.
 * That takes other evidence: a signal, a recorded outcome, or an inaccessible address.
 */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/* Assigns CAUSE_NOT_COMPLETED to the faults of side `s` that are known to have raised a signal. */
bool classify_failed_faults(struct fault_diff *diff, int s, GError **error);

/*
 * Assigns CAUSE_NOT_COMPLETED to faults in user copies made under pagefault_disable(). Only the
 * tracepoint records them, and the kernel then retries the access with fault handling enabled.
 */
void classify_atomic_copy_faults(struct fault_diff *diff, int s);
