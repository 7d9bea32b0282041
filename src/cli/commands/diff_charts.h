/* The files of `diff --html` and `diff --svg`. Each function does nothing without its option. */
#pragma once

#include "analysis/diff/faults/fault_diff.h"
#include "analysis/diff/profile/profile_diff.h"
#include "cli/command.h"

/* The summary, a bar chart of the causes, and both sides' faults on one map. */
bool diff_write_fault_page(const struct invocation *call, const struct fault_diff *diff,
			   GError **error);

/* A differential flame graph. */
bool diff_write_flame(const struct invocation *call, const struct profile_diff *diff,
		      GError **error);
