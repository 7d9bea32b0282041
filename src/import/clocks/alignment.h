/*
 * Determines whether two recordings are of the same run and, if so, pairs their events. The clocks
 * may differ: events whose key is unique in both recordings synchronize them.
 */
#pragma once

#include "model/filter_match.h"
#include "store/read/trace.h"

#define NO_PARTNER UINT32_MAX

/* One recorded event, reduced to what matching needs. */
struct match_event {
	int64_t ts;
	uint64_t key;	  /* equal in both recordings for the same occurrence */
	uint32_t partner; /* output: an index into the other side's items, or NO_PARTNER */
	uint32_t stream;  /* a thread or CPU, whose events have the same order in both recordings */
};

struct match_events {
	const struct trace *trace;
	struct match_event *items; /* in order of time */
	size_t count;
	/* timestamps are taken at completion, any time after the start */
	bool timestamp_at_completion;
};

/* Converts between the clocks of two recordings. A zeroed struct is the identity. */
struct clock_map {
	GArray *sync_points; /* struct sync_point, increasing on both clocks; may be NULL */
	bool same_rate;	     /* both count nanoseconds */
};

/* Timestamps are untrusted, so the subtraction must wrap on overflow. */
static inline int64_t subtract_times(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int64_t add_times(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline uint64_t get_time_distance(int64_t a, int64_t b)
{
	return a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
}

void clock_map_deinit(struct clock_map *map);

/* Converts `ts` from the clock of side `from`, 0 or 1, to the clock of the other side. */
int64_t clock_map_convert(const struct clock_map *map, int from, int64_t ts);

/* Builds `map` from the partners in `sides`: a sync point is the median of `group_size` pairs. */
void clock_map_fit(struct clock_map *map, const struct match_events sides[2], size_t group_size);

/* Returns the time in which both traces were recording, on the clock of `a`, which is side 0. */
struct time_window clock_map_get_overlap(const struct clock_map *map, const struct trace *a,
					 const struct trace *b);

/* Returns the time of side 0 in which `map`, which must not be empty, interpolates. */
struct time_window clock_map_get_domain(const struct clock_map *map);

/* Returns the largest difference between `offset` and the map's offset from side 0 to side 1. */
int64_t clock_map_get_deviation(const struct clock_map *map, int64_t offset);

/*
 * Returns whether `sides` are of the same run; the partners and `map` are valid only then.
 * `simultaneous` also requires the clock values to agree, for keys that are weak evidence.
 */
bool align_events(struct match_events sides[2], bool simultaneous, struct clock_map *map);

/* Pairs the nth event of each key on both sides. Skips key 0 and events that have a partner. */
void pair_events_in_order(struct match_events sides[2]);

/* Whether the kernel releases are equal, or either is unknown. */
static inline bool kernel_releases_match(const struct trace *a, const struct trace *b)
{
	return !a->kernel || !b->kernel || !strcmp(a->kernel, b->kernel);
}

/* Hashes `number` into `key`. */
static inline uint64_t key_mix(uint64_t key, uint64_t number)
{
	key = (key * 0xd6e8feb86659fd93U ^ number) * 0x9e3779b97f4a7c15U;
	key = (key ^ key >> 32) * 0xd6e8feb86659fd93U;
	return key ^ key >> 29;
}

/* Hashes `text`, which may be NULL, into `key`. */
uint64_t key_mix_text(uint64_t key, const char *text);
