/* Tests events against a filter. A NULL filter matches everything. */
#pragma once

#include "model/filter.h"

/* `pid` may be UNKNOWN_ID, and `comm` NULL. */
bool filter_has_task(const struct filter *filter, int32_t pid, int32_t tid, const char *comm);
bool filter_has_cpu(const struct filter *filter, int32_t cpu);

/*
 * `system` is NULL unless the event is a tracepoint. Besides its full name, "cpu_core/cycles/u"
 * matches as "cycles", "cycles:u", "cpu_core/cycles/" and "cpu_core".
 */
bool filter_has_event(const struct filter *filter, const char *system, const char *name);

/* Both bounds are inclusive. */
struct time_window {
	int64_t from;
	int64_t to;
};

/* `a` and `b` must overlap. */
static inline struct time_window time_window_intersect(struct time_window a, struct time_window b)
{
	return (struct time_window){ .from = MAX(a.from, b.from), .to = MIN(a.to, b.to) };
}

struct time_window filter_get_window(const struct filter *filter, int64_t first_ts);

bool filter_is_empty(const struct filter *filter);

/* A sample without a time, such as an off-CPU summary, is in no bounded window. */
static inline bool time_window_contains(struct time_window window, int64_t ts, bool has_time)
{
	if (!has_time)
		return window.from == INT64_MIN && window.to == INT64_MAX;
	return ts >= window.from && ts <= window.to;
}
