/* On a hybrid CPU, perf opens an event once for each core PMU, and each becomes a stored type. */
#pragma once

#include "model/filter.h"
#include "store/read/trace.h"

/*
 * Returns `type`, followed by the same event on each other core PMU that has rows and passes
 * `filter`. These count on disjoint CPUs, so their samples add up.
 */
GPtrArray *hybrid_event_find_types(const struct trace *trace, const struct stored_type *type,
				   const struct filter *filter);
