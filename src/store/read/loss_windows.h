/* The windows of time between the losses that concern a set of event types. */
#pragma once

#include "model/filter_match.h"
#include "store/read/trace.h"

struct loss_windows {
	GHashTable *by_cpu; /* of struct loss_intervals; UNKNOWN_ID has the losses of any CPU */
	bool per_cpu;
};

/*
 * `types` is an array of struct stored_type. Without `per_cpu`, a loss applies to every CPU.
 * loss_windows_deinit() is safe after a failure.
 */
bool loss_windows_init(struct loss_windows *windows, struct trace *trace, const GPtrArray *types,
		       bool per_cpu, GError **error);
void loss_windows_deinit(struct loss_windows *windows);

/*
 * Returns the longest window without a loss that contains `ts`, bounds included. A side without a
 * loss is INT64_MIN or INT64_MAX. If `ts` is inside a loss, the window is that instant.
 */
struct time_window loss_windows_find(const struct loss_windows *windows, int32_t cpu, int64_t ts);
