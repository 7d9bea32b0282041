/* Pairs perf's page-faults or a fault tracepoint with minor-faults and major-faults. */
#pragma once

#include "import/trackers/fault_writer.h"

/* Pairs the events of `begin_type`, which is one of `types`. Does nothing if it is sampled. */
bool fault_completions_pair(struct fault_writer *writer, const GArray *types,
			    const struct fault_type *begin_type, GError **error);
