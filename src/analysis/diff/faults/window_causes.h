/*
 * Classifies faults that fall outside the recording window of the other run. Separate runs have no
 * common clock, so the window is derived from execs, exits and the order of the matched faults.
 */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/* Assigns CAUSE_BEFORE_START to the faults that precede the first exec common to both sides. */
void classify_before_exec(struct fault_diff *diff);

/* Handles an ftrace side without exec events: perf's first fault is at the ELF entry point. */
void classify_before_entry(struct fault_diff *diff, uint64_t *const location_keys[2]);

/* Call after matching: assigns CAUSE_LOST, CAUSE_BEFORE_START and CAUSE_AFTER_END to side `s`. */
void classify_missed_faults(struct fault_diff *diff, int s);
