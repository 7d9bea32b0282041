/* The part of a fault diff's summary that locates the unmatched faults. */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/* Whether more faults are unmatched than ASLR explains between two runs of one program. */
bool unmatched_faults_exceed_noise(const struct fault_diff *diff);

/* Appends a line for each of the functions and regions whose unmatched counts differ most. */
void unmatched_faults_append_locations(const struct fault_diff *diff, GString *text);
