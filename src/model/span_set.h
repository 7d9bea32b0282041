/*
 * For each thread, a set of disjoint time windows. All idle tasks have tid 0, so a tid that is not
 * positive is identified by its CPU.
 */
#pragma once

#include "model/filter_match.h"

struct span_set;

struct span_owner {
	int32_t tid;
	int32_t cpu;
};

/* A sorted array of disjoint windows, borrowed from a set. */
struct window_slice {
	const struct time_window *items;
	size_t count;
};

struct span_set *span_set_create(void);
void span_set_destroy(struct span_set *set);

typedef struct span_set SpanSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpanSet, span_set_destroy)

/* Windows may overlap and come in any order. Call span_set_finish() after the last. */
void span_set_add(struct span_set *set, struct span_owner owner, struct time_window window);
void span_set_finish(struct span_set *set);

/* In these, a NULL `set` has one unbounded window for every owner. */

/* Returns the windows of `owner` that overlap `range`, without clipping them. */
struct window_slice span_set_find_overlaps(const struct span_set *set, struct span_owner owner,
					   struct time_window range);
bool span_set_contains(const struct span_set *set, struct span_owner owner, int64_t ts);

/* Returns the time in `range` that the windows of `owner` cover. */
int64_t span_set_measure_overlap(const struct span_set *set, struct span_owner owner,
				 struct time_window range);

/* Restricts `filter` to `set` for the trace `trace`, which is only a key. Takes `set`. */
void filter_set_spans(struct filter *filter, const void *trace, struct span_set *set);

/* Returns NULL if `filter`, which may be NULL, does not restrict `trace` to spans. */
const struct span_set *filter_get_spans(const struct filter *filter, const void *trace);
