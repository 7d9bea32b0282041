/* Text that the fault and event diff summaries share. */
#pragma once

#include "analysis/diff/coverage.h"

/* Appends the recording's process scope and lost event count, each preceded by a comma. */
void coverage_append(GString *text, const struct coverage *coverage);
