/* Aggregates function_graph calls by function. */
#pragma once

#include "analysis/graph/graph_walk.h"

/* The metric columns, in output order. The last two require context switch events. */
enum graph_metric {
	METRIC_CALLS,
	METRIC_TOTAL,
	METRIC_SELF,
	METRIC_MEAN,
	METRIC_P50,
	METRIC_P99,
	METRIC_MAX,
	METRIC_ON_CPU,
	METRIC_ASLEEP,
	METRIC_COUNT,
};

/* Indexed by enum graph_metric; NULL-terminated. */
extern const char *const graph_metric_names[];

/* Writes rows by descending `order`. Sets `*coarse` if any percentile is approximate. */
bool graph_write_summary(struct trace *trace, const struct graph_request *request,
			 enum graph_metric order, uint64_t limit, struct row_sink *sink,
			 struct graph_walk_stats *outcome, bool *coarse, GError **error);
