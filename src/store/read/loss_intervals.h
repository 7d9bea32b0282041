/* The time intervals in which any CPU of a trace lost events. */
#pragma once

#include "model/filter_match.h"
#include "store/read/trace.h"

struct loss_intervals {
	GArray *spans; /* struct time_window; disjoint and sorted; NULL stands for none */
};

/* Loads the losses that can have dropped an event of `type`, or all if `type` is NULL. */
bool loss_intervals_init(struct loss_intervals *gaps, struct trace *trace,
			 const struct stored_type *type, GError **error);

/* `losses` is an array of struct loss, as returned by loss_scope_load(). */
void loss_intervals_init_from_losses(struct loss_intervals *gaps, const GArray *losses);
void loss_intervals_deinit(struct loss_intervals *gaps);

/* Adds `gap`, which must not end before those that were added earlier. */
void loss_intervals_add(struct loss_intervals *gaps, struct time_window gap);

/* Whether any loss interval overlaps the time from `from` to `to`. */
bool loss_intervals_overlap(const struct loss_intervals *gaps, int64_t from, int64_t to);

/* As loss_intervals_overlap(), and sets `*extent` to cover the intervals that overlap. */
bool loss_intervals_find_extent(const struct loss_intervals *gaps, int64_t from, int64_t to,
				struct time_window *extent);
