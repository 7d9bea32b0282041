/* Compares the self and children weights of two profiles by key. */
#pragma once

#include "analysis/diff/binary_renames.h"
#include "analysis/diff/gate.h"
#include "analysis/profile/report.h"

struct profile_diff {
	struct profile *profiles[2];
	struct report_keys keys;
	struct binary_renames renames;
};

/* Whether `trace` has non-tracepoint samples or calls that match the event globs of `filter`. */
bool trace_has_profile(const struct trace *trace, const struct filter *filter);

/*
 * Selects a sampling event common to both traces, or else the best event of each, unless
 * request->source names another source. profile_diff_deinit() is safe after a failure and on a
 * zeroed struct.
 */
bool profile_diff_init(struct profile_diff *diff, struct trace *const traces[2],
		       const struct profile_request *request, const struct report_keys *keys,
		       GError **error);
void profile_diff_deinit(struct profile_diff *diff);

/* Whether the weights have one unit, so that the totals can be compared. */
bool profile_diff_has_one_unit(const struct profile_diff *diff);

struct gate_total profile_diff_get_total(const struct profile_diff *diff, int side);

/* Appends a summary in the layout of fault_diff_append_summary(). */
void profile_diff_append_summary(const struct profile_diff *diff, GString *text);

/* Writes the keys, the percentages and the self weights, by descending change in self. */
bool profile_diff_write_rows(const struct profile_diff *diff, uint64_t limit, struct row_sink *sink,
			     GError **error);
