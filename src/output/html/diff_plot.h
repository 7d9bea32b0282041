/* The charts of a diff of page faults. A cause has the same colour in all of them. */
#pragma once

#include "analysis/diff/faults/fault_diff.h"

/* Appends a table with one bar per cause and side. */
void diff_plot_causes(GString *out, const struct fault_diff *diff);

/*
 * Appends a map of both sides' faults, and a second map of only the compared faults if they span
 * less than half of the time range.
 */
void diff_plot_maps(GString *out, const struct fault_diff *diff);
