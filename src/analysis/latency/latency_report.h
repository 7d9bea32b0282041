/* Writes spans as rows: statistics by group, histograms by group, or the longest spans. */
#pragma once

#include "analysis/latency/span_selection.h"

struct latency_request {
	struct span_selection selection;
	enum latency_key keys[LATENCY_KEY_COUNT];
	size_t key_count;
	bool histogram;
	uint64_t limit; /* of groups, or of spans in a list */
};

struct latency_result {
	struct span_counts counts;
	bool has_approximate_percentiles;
};

/* Groups are in descending order of their total duration. */
bool latency_write_groups(struct trace *trace, const struct latency_request *request,
			  struct row_sink *sink, struct latency_result *result, GError **error);

/* Lists the longest spans. It ignores `keys` and `histogram`. */
bool latency_write_slowest(struct trace *trace, const struct latency_request *request,
			   struct row_sink *sink, struct latency_result *result, GError **error);
