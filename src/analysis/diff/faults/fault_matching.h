/* Presents faults to alignment.h as match events, and applies the resulting pairs. */
#pragma once

#include "analysis/diff/faults/fault_diff_types.h"

/* The match events of both sides. They have timestamps and partners; the caller sets the keys. */
struct fault_match_events {
	struct match_events sides[2];
};

void fault_match_events_init(struct fault_match_events *match_events,
			     const struct fault_diff *diff);
void fault_match_events_deinit(struct fault_match_events *match_events);

/* Copies the partners to the faults, and fills in missing symbols and regions from the partner. */
void fault_match_events_apply(const struct fault_match_events *match_events,
			      struct fault_diff *diff);
