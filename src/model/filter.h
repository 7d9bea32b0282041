/* The filter options that all commands share. A zeroed struct matches everything. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct time_bound {
	bool set;
	bool relative; /* to the trace's first_ts */
	int64_t value; /* nanoseconds */
};

/* Each list is NULL, or holds values of which any one must match. */
struct filter {
	GArray *pids; /* of int32_t; where a thread's pid is unknown, its tid is compared */
	GArray *tids;
	GArray *cpus;
	GPtrArray *comms;      /* globs */
	GPtrArray *events;     /* globs for NAME or SYSTEM:NAME */
	GHashTable *span_sets; /* by trace; see span_set.h */
	struct time_bound from;
	struct time_bound to; /* inclusive */
};

enum filter_key {
	FILTER_PID,
	FILTER_TID,
	FILTER_CPU,
	FILTER_COMM,
	FILTER_EVENT,
	FILTER_TIME,
};

void filter_deinit(struct filter *filter);

/* Adds the argument of one option, such as "0,2-3" or "+1ms,+2ms". Fails with ERROR_USAGE. */
bool filter_add(struct filter *filter, enum filter_key key, const char *argument, GError **error);

/*
 * Parses a duration such as "1.5ms" to nanoseconds; the default unit is s. Fails with ERROR_USAGE.
 */
bool duration_parse(const char *text, int64_t *nanoseconds, GError **error);
