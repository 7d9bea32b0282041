/*
 * Separate runs share neither pids nor addresses. Two faults match if they occurred at the same
 * instruction in paired threads or, failing that, in compared threads with the same comm.
 */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

bool diff_separate_runs(struct fault_diff *diff, GError **error);
