/* Converts a trace to the spans and instants that a timeline viewer draws. */
#pragma once

#include "analysis/timeline/track_item.h"
#include "model/filter_match.h"
#include "store/read/trace.h"

enum track_part {
	PART_CALLS,
	PART_SCHED,
	PART_STATES,
	PART_MARKERS,
	PART_EVENTS,
	PART_COUNT,
};

/* Indexed by enum track_part; NULL-terminated. */
extern const char *const track_part_names[];

/*
 * `parts` has a bit for each enum track_part; losses are always emitted. The event globs of
 * `filter` also select parts, by the events from which each part is derived.
 */
bool tracks_walk(struct trace *trace, const struct filter *filter, unsigned int parts,
		 struct track_sink *sink, GError **error);
