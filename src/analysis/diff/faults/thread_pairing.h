/*
 * Pairs the threads of separate runs. The children of a pair are paired by comm, in order of
 * creation. Any other thread is paired with the thread of the same comm whose faulting IPs have the
 * most similar page offsets.
 */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/* Returns false if the runs are unrelated. */
bool pair_threads(struct fault_diff *diff);
