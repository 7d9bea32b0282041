/* Formats function_graph calls as nested braces, in the kernel's layout. */
#pragma once

#include "analysis/graph/graph_walk.h"
#include "output/rows/event_lines.h"

/* With `events`, the trace's other events are interleaved as comments. */
bool graph_lines_write(struct stream *out, struct trace *trace, const struct graph_request *request,
		       const struct line_layout *layout, bool events,
		       struct graph_walk_stats *stats, GError **error);
