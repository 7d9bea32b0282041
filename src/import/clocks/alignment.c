#include "import/clocks/alignment.h"

#include "base/cleanup.h"
#include "base/idmap.h"

#include <xxhash.h>

#define MS 1000000

/* Timestamps this close confirm a pair. At any greater distance, the order of events decides. */
#define MAX_PAIR_DISTANCE (1 * MS)

/* The kernel's clocks all count from boot, and usually differ by no more than this. */
#define CLOCK_SKEW (30 * MS)

/* A sync point is the median of this many pairs, which tracks drift and rejects outliers. */
#define PAIRS_PER_SYNC_POINT 31

/* Fewer pairs than this can be a coincidence in a program without ASLR. */
#define MIN_CONFIRMED_PAIRS 32

#define MAX_ROUNDS 16

struct keyed_index {
	uint64_t key;
	uint32_t index;
};

/* The events of both sides that have one key. */
struct key_group {
	struct match_events *sides;
	const struct clock_map *map;
	uint32_t *const *predecessors; /* by side, from find_predecessors() */
	const struct keyed_index *entries[2];
	size_t counts[2];
};

struct sync_point {
	int64_t ts[2];
};

uint64_t key_mix_text(uint64_t key, const char *text)
{
	return key_mix(key, text ? XXH3_64bits(text, strlen(text)) : 0);
}

void clock_map_deinit(struct clock_map *map)
{
	g_clear_pointer(&map->sync_points, g_array_unref);
}

int64_t clock_map_convert(const struct clock_map *map, int from, int64_t ts)
{
	if (!map->sync_points || !map->sync_points->len)
		return ts;

	const struct sync_point *sync_points =
		(const struct sync_point *)(void *)map->sync_points->data;
	size_t low = 0, high = map->sync_points->len;

	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		if (sync_points[middle].ts[from] <= ts)
			low = middle;
		else
			high = middle;
	}

	const struct sync_point *point = &sync_points[low];

	if (ts < point->ts[from] || high == map->sync_points->len)
		return subtract_times(point->ts[!from], subtract_times(point->ts[from], ts));

	const double share = (double)get_time_distance(ts, point->ts[from]) /
			     (double)get_time_distance(point[1].ts[from], point->ts[from]);
	const double step = share * (double)get_time_distance(point[1].ts[!from], point->ts[!from]);

	return (int64_t)((uint64_t)point->ts[!from] + (uint64_t)MIN(step, 0x1p63));
}

struct time_window clock_map_get_overlap(const struct clock_map *map, const struct trace *a,
					 const struct trace *b)
{
	const int64_t b_start = clock_map_convert(map, 1, b->first_ts);
	const int64_t b_end = clock_map_convert(map, 1, b->last_ts);

	return (struct time_window){ .from = MAX(a->first_ts, b_start),
				     .to = MIN(a->last_ts, b_end) };
}

struct time_window clock_map_get_domain(const struct clock_map *map)
{
	const GArray *points = map->sync_points;

	return (struct time_window){
		.from = g_array_index(points, struct sync_point, 0).ts[0],
		.to = g_array_index(points, struct sync_point, points->len - 1).ts[0],
	};
}

int64_t clock_map_get_deviation(const struct clock_map *map, int64_t offset)
{
	uint64_t deviation = 0;

	for (size_t i = 0; i < map->sync_points->len; i++) {
		const struct sync_point point =
			g_array_index(map->sync_points, struct sync_point, i);
		const int64_t point_offset = subtract_times(point.ts[1], point.ts[0]);

		deviation = MAX(deviation, get_time_distance(point_offset, offset));
	}
	return (int64_t)deviation;
}

static int compare_entries(const void *left, const void *right)
{
	const struct keyed_index *a = left, *b = right;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

static GArray *sort_unpaired(const struct match_events *side)
{
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct keyed_index));

	for (size_t i = 0; i < side->count; i++) {
		const struct keyed_index entry = { .key = side->items[i].key,
						   .index = (uint32_t)i };

		if (entry.key && side->items[i].partner == NO_PARTNER)
			g_array_append_val(entries, entry);
	}
	if (entries->len)
		qsort(entries->data, entries->len, sizeof(struct keyed_index), compare_entries);
	return entries;
}

static void visit_groups(struct key_group group, GArray *const sorted[2],
			 void (*visit)(const struct key_group *group))
{
	for (size_t positions[2] = { 0, 0 };
	     positions[0] < sorted[0]->len && positions[1] < sorted[1]->len;) {
		const uint64_t key =
			MIN(g_array_index(sorted[0], struct keyed_index, positions[0]).key,
			    g_array_index(sorted[1], struct keyed_index, positions[1]).key);

		for (int s = 0; s < 2; s++) {
			group.entries[s] =
				&g_array_index(sorted[s], struct keyed_index, positions[s]);
			for (group.counts[s] = 0; positions[s] < sorted[s]->len &&
						  group.entries[s][group.counts[s]].key == key;
			     positions[s]++)
				group.counts[s]++;
		}
		if (group.counts[0] && group.counts[1])
			visit(&group);
	}
}

static struct match_event *get_event(const struct key_group *group, int side, size_t i)
{
	return &group->sides[side].items[group->entries[side][i].index];
}

static void set_partners(const struct key_group *group, size_t i, size_t j)
{
	get_event(group, 0, i)->partner = group->entries[1][j].index;
	get_event(group, 1, j)->partner = group->entries[0][i].index;
}

static void pair_in_order(const struct key_group *group)
{
	for (size_t i = 0; i < MIN(group->counts[0], group->counts[1]); i++)
		set_partners(group, i, i);
}

void pair_events_in_order(struct match_events sides[2])
{
	g_autoptr(GArray) a = sort_unpaired(&sides[0]);
	g_autoptr(GArray) b = sort_unpaired(&sides[1]);

	visit_groups((struct key_group){ .sides = sides }, (GArray *const[]){ a, b },
		     pair_in_order);
}

static void pair_if_unique(const struct key_group *group)
{
	if (group->counts[0] == 1 && group->counts[1] == 1)
		set_partners(group, 0, 0);
}

/*
 * Returns the time between events `i` and `j` on A's clock; UINT64_MAX if either is out of range.
 */
static uint64_t get_pair_distance(const struct key_group *group, size_t i, size_t j)
{
	if (i >= group->counts[0] || j >= group->counts[1])
		return UINT64_MAX;
	return get_time_distance(get_event(group, 0, i)->ts,
				 clock_map_convert(group->map, 1, get_event(group, 1, j)->ts));
}

/* Returns the first index from `i` on whose event's paired state equals `partner`. */
static size_t find_next_event(const struct key_group *group, int side, size_t i, bool partner)
{
	while (i < group->counts[side] &&
	       (get_event(group, side, i)->partner != NO_PARTNER) != partner)
		i++;
	return i;
}

static bool is_within_recording(const struct match_events *side, int64_t ts)
{
	return ts >= side->items->ts && ts <= side->items[side->count - 1].ts;
}

/*
 * Whether events `i` and `j` can be one occurrence, however long the thread was delayed between
 * their timestamps: they follow the same confirmed pair, and the recordings overlap at one of them.
 */
static bool is_consistent_with_order(const struct key_group *group, size_t i, size_t j)
{
	const int64_t a_in_b = clock_map_convert(group->map, 0, get_event(group, 0, i)->ts);
	const int64_t b_in_a = clock_map_convert(group->map, 1, get_event(group, 1, j)->ts);

	return group->predecessors[0][group->entries[0][i].index] ==
		       group->predecessors[1][group->entries[1][j].index] &&
	       (is_within_recording(&group->sides[1], a_in_b) ||
		is_within_recording(&group->sides[0], b_in_a));
}

static bool is_close(const struct key_group *group, size_t i, size_t j)
{
	return !group->map->same_rate || get_pair_distance(group, i, j) <= MAX_PAIR_DISTANCE;
}

/* Whether both sides have equally many events, and `test` holds for each pair in order. */
static bool test_pairs_in_order(const struct key_group *group,
				bool (*test)(const struct key_group *group, size_t i, size_t j))
{
	bool holds = group->counts[0] == group->counts[1];

	for (size_t i = 0; holds && i < group->counts[0]; i++)
		holds = test(group, i, i);
	return holds;
}

/* Pairs each unpaired event with the nearest in time. Returns whether it paired any. */
static bool pair_nearest(const struct key_group *group)
{
	bool paired = false;
	size_t i = find_next_event(group, 0, 0, false),
	       next_i = find_next_event(group, 0, i + 1, false);
	size_t j = find_next_event(group, 1, 0, false),
	       next_j = find_next_event(group, 1, j + 1, false);

	while (i < group->counts[0] && j < group->counts[1]) {
		const uint64_t distance = get_pair_distance(group, i, j);
		bool step_a = get_pair_distance(group, next_i, j) < distance,
		     step_b = get_pair_distance(group, i, next_j) < distance;

		if (!step_a && !step_b && !is_close(group, i, j) &&
		    !is_consistent_with_order(group, i, j)) {
			step_a = get_event(group, 0, i)->ts <
				 clock_map_convert(group->map, 1, get_event(group, 1, j)->ts);
			step_b = !step_a;
		} else if (!step_a && !step_b) {
			set_partners(group, i, j);
			paired = step_a = step_b = true;
		}
		if (step_a)
			next_i = find_next_event(group, 0, (i = next_i) + 1, false);
		if (step_b)
			next_j = find_next_event(group, 1, (j = next_j) + 1, false);
	}
	return paired;
}

static void pair_if_all_close(const struct key_group *group)
{
	if (test_pairs_in_order(group, is_close))
		pair_in_order(group);
}

/* Returns, for each event of `side`, the index in A of the previous paired event of its stream. */
static uint32_t *find_predecessors(const struct match_events sides[2], int side)
{
	CLEANUP(idmap_deinit) struct idmap last_pair_by_stream = { 0 };
	uint32_t *predecessors = g_new(uint32_t, sides[side].count);

	for (size_t i = 0; i < sides[side].count; i++) {
		const struct match_event *event = &sides[side].items[i];

		predecessors[i] = (uint32_t)idmap_get(&last_pair_by_stream, event->stream) - 1;
		if (event->partner != NO_PARTNER)
			idmap_put(&last_pair_by_stream, event->stream,
				  (side ? event->partner : i) + 1);
	}
	return predecessors;
}

/* For a repeated key, timestamps select the events that both sides have, and order pairs them. */
static void pair_by_time(const struct key_group *group)
{
	if (get_event(group, 0, 0)->partner != NO_PARTNER)
		return;
	if (test_pairs_in_order(group, is_consistent_with_order)) {
		pair_in_order(group);
		return;
	}
	/* A late timestamp can take a neighbour's partner, which leaves two for the next round. */
	for (int round = 0; round < MAX_ROUNDS && pair_nearest(group);)
		round++;
	for (size_t i = find_next_event(group, 0, 0, true), j = find_next_event(group, 1, 0, true);
	     i < group->counts[0];
	     i = find_next_event(group, 0, i + 1, true), j = find_next_event(group, 1, j + 1, true))
		set_partners(group, i, j);
}

static void add_sync_point(GArray *sync_points, struct sync_point point)
{
	const struct sync_point *last =
		sync_points->len
			? &g_array_index(sync_points, struct sync_point, sync_points->len - 1)
			: NULL;

	if (!last || (point.ts[0] > last->ts[0] && point.ts[1] > last->ts[1]))
		g_array_append_val(sync_points, point);
}

static int compare_offsets(const void *left, const void *right)
{
	const struct sync_point *a = left, *b = right;
	const int64_t x = subtract_times(a->ts[1], a->ts[0]),
		      y = subtract_times(b->ts[1], b->ts[0]);

	return (x > y) - (x < y);
}

void clock_map_fit(struct clock_map *map, const struct match_events sides[2], size_t group_size)
{
	g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(struct sync_point));

	for (const struct match_event *event = sides[0].items;
	     event < sides[0].items + sides[0].count; event++) {
		if (event->partner != NO_PARTNER)
			g_array_append_val(
				pairs,
				((struct sync_point){
					.ts = { event->ts, sides[1].items[event->partner].ts } }));
	}
	clock_map_deinit(map);
	map->sync_points = g_array_new(FALSE, FALSE, sizeof(struct sync_point));
	for (size_t i = 0, count; i < pairs->len; i += count) {
		struct sync_point *run = &g_array_index(pairs, struct sync_point, i);
		const size_t left = pairs->len - i;

		count = !map->same_rate ? 1 : left < 2 * group_size ? left : group_size;
		qsort(run, count, sizeof(*run), compare_offsets);
		if (map->same_rate || left == 1 || run[0].ts[1] <= run[1].ts[1])
			add_sync_point(map->sync_points, run[count / 2]);
	}
}

static void clear_partners(struct match_events sides[2])
{
	for (int s = 0; s < 2; s++) {
		for (size_t i = 0; i < sides[s].count; i++)
			sides[s].items[i].partner = NO_PARTNER;
	}
}

/* Whether the clock values agree after subtracting each trace's time_offset. */
static bool clock_values_match(const struct match_events sides[2], const struct clock_map *map)
{
	const int64_t ts = sides[0].items->ts;
	const bool one_clock = !g_strcmp0(sides[0].trace->clock, sides[1].trace->clock);

	return map->same_rate && get_time_distance(subtract_times(ts, sides[0].trace->time_offset),
						   subtract_times(clock_map_convert(map, 0, ts),
								  sides[1].trace->time_offset)) <=
					 (one_clock ? 2 * MAX_PAIR_DISTANCE : CLOCK_SKEW);
}

/* Returns the number of events of side `s` with a partner close in time, or 0 if not a majority. */
static size_t count_confirmed(const struct match_events sides[2], int s,
			      const struct clock_map *map)
{
	const struct match_events *other = &sides[!s];
	const bool any_at_completion =
		sides[0].timestamp_at_completion || sides[1].timestamp_at_completion;
	size_t confirmed = 0, missed = 0;

	for (const struct match_event *event = sides[s].items;
	     event < sides[s].items + sides[s].count; event++) {
		const int64_t ts = clock_map_convert(map, s, event->ts);

		if (event->partner != NO_PARTNER &&
		    (!map->same_rate ||
		     get_time_distance(ts, other->items[event->partner].ts) <= MAX_PAIR_DISTANCE))
			confirmed++;
		else if (event->partner == NO_PARTNER || !any_at_completion)
			missed += is_within_recording(other, ts);
	}
	return confirmed > missed ? confirmed : 0;
}

static bool is_same_run(const struct match_events sides[2], bool simultaneous,
			const struct clock_map *map)
{
	const struct trace *a = sides[0].trace, *b = sides[1].trace;
	const size_t in_a = count_confirmed(sides, 0, map), in_b = count_confirmed(sides, 1, map);
	const size_t confirmed = MAX(in_a, in_b);

	if (!confirmed || (confirmed < MIN_CONFIRMED_PAIRS && a->kernel_start && b->kernel_start &&
			   a->kernel_start != b->kernel_start))
		return false;
	if (clock_values_match(sides, map))
		return true;
	if (simultaneous || (map->same_rate && a->clock && !g_strcmp0(a->clock, b->clock)))
		return false;
	/*
	 * Require 10% of the events: a shell that ran both tools has events in both of two separate
	 * runs.
	 */
	return confirmed * 10 >= MIN(sides[0].count, sides[1].count);
}

bool align_events(struct match_events sides[2], bool simultaneous, struct clock_map *map)
{
	clock_map_deinit(map);
	clear_partners(sides);
	if (!sides[0].count || !sides[1].count)
		return false;

	g_autoptr(GArray) a = sort_unpaired(&sides[0]);
	g_autoptr(GArray) b = sort_unpaired(&sides[1]);
	struct key_group group = { .sides = sides, .map = map };

	*map = (struct clock_map){ .same_rate = !sides[0].trace->ticks && !sides[1].trace->ticks };
	visit_groups(group, (GArray *const[]){ a, b }, pair_if_unique);
	clock_map_fit(map, sides, PAIRS_PER_SYNC_POINT);
	clear_partners(sides);
	visit_groups(group, (GArray *const[]){ a, b }, pair_if_all_close);

	g_autofree uint32_t *a_predecessors = find_predecessors(sides, 0);
	g_autofree uint32_t *b_predecessors = find_predecessors(sides, 1);

	group.predecessors = (uint32_t *const[]){ a_predecessors, b_predecessors };
	visit_groups(group, (GArray *const[]){ a, b }, pair_by_time);
	if (!map->same_rate)
		clock_map_fit(map, sides, PAIRS_PER_SYNC_POINT);
	return is_same_run(sides, simultaneous, map);
}
