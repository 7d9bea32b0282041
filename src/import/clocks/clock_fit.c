#include "import/clocks/clock_fit.h"

#include <math.h>

/* A sync point is the median of a group of pairs. Few pairs get small groups, to follow drift. */
#define MIN_GROUP_SIZE 3
#define MAX_GROUP_SIZE 31
#define MIN_GROUP_COUNT 16

/* One occurrence in both traces. */
struct clock_pair {
	struct match_event *event; /* of side 0 */
	int64_t offset;		   /* to side 1; cannot overflow, as timestamps are positive */
};

static int compare_timestamps(const void *left, const void *right)
{
	const struct match_event *a = left, *b = right;

	return (a->ts > b->ts) - (a->ts < b->ts);
}

static int compare_pair_offsets(const void *left, const void *right)
{
	const struct clock_pair *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

static GArray *list_pairs(const struct match_events sides[2])
{
	GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct clock_pair));

	for (size_t i = 0; i < sides[0].count; i++) {
		struct clock_pair pair = { .event = &sides[0].items[i] };

		if (pair.event->partner == NO_PARTNER)
			continue;
		pair.offset = sides[1].items[pair.event->partner].ts - pair.event->ts;
		g_array_append_val(pairs, pair);
	}
	return pairs;
}

/* Unpairs the events that drift from the median offset cannot explain. Returns how many remain. */
static size_t discard_outliers(GArray *pairs, const struct clock_fit_request *request)
{
	size_t inlier_count = 0;

	g_array_sort(pairs, compare_pair_offsets);

	const struct clock_pair median = g_array_index(pairs, struct clock_pair, pairs->len / 2);

	for (size_t i = 0; i < pairs->len; i++) {
		const struct clock_pair *pair = &g_array_index(pairs, struct clock_pair, i);
		const double elapsed = (double)get_time_distance(pair->event->ts, median.event->ts);

		if ((double)get_time_distance(pair->offset, median.offset) <=
		    (double)request->tolerance + request->max_drift * elapsed)
			inlier_count++;
		else
			pair->event->partner = NO_PARTNER;
	}
	return inlier_count;
}

/* Adds the 90th percentile of the residuals, the latency, and the drift outside the map. */
static int64_t estimate_uncertainty(const struct match_events sides[2], const struct clock_map *map,
				    const struct clock_fit_request *request)
{
	g_autoptr(GArray) pairs = list_pairs(sides);
	struct clock_pair *items = (struct clock_pair *)(void *)pairs->data;
	const struct time_window overlap =
		clock_map_get_overlap(map, sides[0].trace, sides[1].trace);
	const struct time_window domain = clock_map_get_domain(map);
	const double extrapolation = fmax((double)domain.from - (double)overlap.from,
					  (double)overlap.to - (double)domain.to);

	for (size_t i = 0; i < pairs->len; i++) {
		const struct match_event *event = items[i].event;

		items[i].offset = (int64_t)get_time_distance(clock_map_convert(map, 0, event->ts),
							     sides[1].items[event->partner].ts);
	}
	g_array_sort(pairs, compare_pair_offsets);
	return items[(size_t)pairs->len * 9 / 10].offset + request->latency +
	       (int64_t)(request->max_drift * fmax(extrapolation, 0));
}

static void fit_events(struct clock_fit *fit, struct match_events sides[2],
		       const struct clock_fit_request *request)
{
	pair_events_in_order(sides);

	g_autoptr(GArray) pairs = list_pairs(sides);

	fit->pair_count = pairs->len;
	if (pairs->len < request->min_pair_count)
		return;

	const size_t inlier_count = discard_outliers(pairs, request);

	/* A shell that ran both tools has a few equal events in both of two separate runs. */
	fit->is_consistent = inlier_count >= request->min_pair_count &&
			     inlier_count * 3 >= fit->pair_count * 2 &&
			     inlier_count * 10 >= MIN(sides[0].count, sides[1].count);
	if (!fit->is_consistent)
		return;
	fit->map.same_rate = true;
	clock_map_fit(&fit->map, sides,
		      CLAMP(inlier_count / MIN_GROUP_COUNT, MIN_GROUP_SIZE, MAX_GROUP_SIZE));
	fit->uncertainty = estimate_uncertainty(sides, &fit->map, request);
}

bool clock_fit_init(struct clock_fit *fit, struct trace *const traces[2],
		    const struct clock_fit_request *request, GError **error)
{
	g_autoptr(GArray) first_events = g_array_new(FALSE, FALSE, sizeof(struct match_event));
	g_autoptr(GArray) second_events = g_array_new(FALSE, FALSE, sizeof(struct match_event));
	GArray *const events[] = { first_events, second_events };
	struct match_events sides[2];

	if (!request->read_evidence(traces, events, error))
		return false;
	for (int side = 0; side < 2; side++) {
		g_array_sort(events[side], compare_timestamps);
		sides[side] = (struct match_events){
			.trace = traces[side],
			.items = (struct match_event *)(void *)events[side]->data,
			.count = events[side]->len,
		};
	}
	fit_events(fit, sides, request);
	return true;
}

void clock_fit_deinit(struct clock_fit *fit)
{
	clock_map_deinit(&fit->map);
}
