/* Resolves faulting IPs to a binary and an offset, from maps or from inferred load addresses. */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/*
 * Symbolizes unclassified faults that have no binary, using the binaries of the other side. For
 * each unclassified user-mode fault, `location_keys` receives a hash of its binary and offset, or
 * stays 0.
 */
bool locate_faults(struct fault_diff *diff, uint64_t *const location_keys[2], GError **error);
