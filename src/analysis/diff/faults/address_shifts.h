/*
 * If neither run has maps, as with two trace-cmd recordings, no binary can be identified. But
 * between two paired threads, ASLR shifts all IPs of one binary by the same number of pages.
 */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/* Fills in the `location_keys` that are still 0, from the address shifts between the runs. */
void locate_by_shifts(const struct fault_diff *diff, uint64_t *const location_keys[2]);
