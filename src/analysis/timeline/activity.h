/* Counts the events and calls of a trace over time, by CPU and by comm. */
#pragma once

#include "analysis/timeline/grid.h"

enum activity_series {
	ACTIVITY_EVENTS,
	ACTIVITY_LOST, /* number of loss intervals that overlap a column */
};

/* Each CPU or comm has a band of one row. If there are too many, several share a row. */
struct activity {
	struct grid *by_cpu; /* without rows if no CPU was recorded */
	struct grid *by_command;
	uint32_t cpus_per_row;
	/* number of idle task samples, excluded so that an idle CPU does not appear busy */
	uint64_t idle;
};

/* Call activity_deinit() even after a failure. */
bool activity_init(struct activity *activity, struct trace *trace, const struct filter *filter,
		   GError **error);
void activity_deinit(struct activity *activity);
