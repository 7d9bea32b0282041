/* Emits the stored scheduler states as spans. */
#pragma once

#include "analysis/timeline/track_item.h"
#include "model/filter.h"

struct state_track_selection {
	bool threads; /* each thread's states */
	bool cpus;    /* each CPU's running thread */
};

bool state_tracks_walk(struct trace *trace, const struct filter *filter,
		       struct state_track_selection selection, struct track_sink *sink,
		       GError **error);
