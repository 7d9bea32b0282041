/* Converts writes to trace_marker to track items. */
#pragma once

#include "analysis/timeline/track_item.h"
#include "model/filter_match.h"

/* NULL if the trace has no markers. */
const struct stored_type *markers_find_type(const struct trace *trace);

/* The trace must have markers. A span passes the filter if its beginning does. */
bool markers_walk(struct trace *trace, const struct filter *filter, enum track_kind track,
		  struct track_sink *sink, GError **error);
