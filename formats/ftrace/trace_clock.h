/* Converts ring buffer timestamps to those that trace-cmd prints. */
#pragma once

#include "base/cursor.h"

#include <glib.h>

struct clock_options {
	GPtrArray *shifts; /* for each CPU of a guest, its corrections towards the host's clock */
	bool interpolate;
	uint32_t tsc_multiplier; /* 0 if ticks are not converted */
	uint32_t tsc_shift;
	uint64_t offset;
};

void clock_options_deinit(struct clock_options *options);

/* Parsers of the options TIME_SHIFT and TSC2NSEC. They return false if `data` is malformed. */
bool clock_read_time_shift(struct clock_options *options, struct cursor data);
bool clock_read_tsc2nsec(struct clock_options *options, struct cursor data);

uint64_t clock_convert(const struct clock_options *options, uint32_t cpu, uint64_t ts);

/* Whether the named trace clock counts something other than nanoseconds. */
bool clock_counts_ticks(const struct clock_options *options, const char *name);

/* The s390-tod clock counts 4,096 ticks a microsecond. Nanoseconds since its epoch fit an int64_t.
 */
static inline uint64_t clock_tod_to_ns(uint64_t tod)
{
	return (tod >> 9) * 125 + ((tod & 511) * 125 >> 9);
}
