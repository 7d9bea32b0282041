#include "store/read/loss_intervals.h"

#include "store/read/loss_scope.h"

static const struct time_window *get_interval(const struct loss_intervals *gaps, size_t i)
{
	return &g_array_index(gaps->spans, struct time_window, i);
}

/* Gaps arrive sorted by end time, so `gap` can only overlap the last intervals. */
void loss_intervals_add(struct loss_intervals *gaps, struct time_window gap)
{
	if (!gaps->spans)
		gaps->spans = g_array_new(FALSE, FALSE, sizeof(struct time_window));

	GArray *spans = gaps->spans;

	while (spans->len && get_interval(gaps, spans->len - 1)->to > gap.from) {
		const struct time_window *last = get_interval(gaps, spans->len - 1);

		gap = (struct time_window){ .from = MIN(gap.from, last->from),
					    .to = MAX(gap.to, last->to) };
		g_array_set_size(spans, spans->len - 1);
	}
	g_array_append_val(spans, gap);
}

bool loss_intervals_init(struct loss_intervals *gaps, struct trace *trace,
			 const struct stored_type *type, GError **error)
{
	g_autoptr(GArray) losses = loss_scope_load(trace, type, error);

	if (!losses)
		return false;
	loss_intervals_init_from_losses(gaps, losses);
	return true;
}

void loss_intervals_init_from_losses(struct loss_intervals *gaps, const GArray *losses)
{
	gaps->spans = g_array_new(FALSE, FALSE, sizeof(struct time_window));
	for (size_t i = 0; i < losses->len; i++)
		loss_intervals_add(gaps, g_array_index(losses, struct loss, i).window);
}

void loss_intervals_deinit(struct loss_intervals *gaps)
{
	g_clear_pointer(&gaps->spans, g_array_unref);
}

/* Returns the index of the first interval that ends after `ts`, or the number of intervals. */
static size_t find_first_after(const struct loss_intervals *gaps, int64_t ts)
{
	size_t low = 0, high = gaps->spans->len;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (get_interval(gaps, middle)->to > ts)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool begins_before(const struct loss_intervals *gaps, size_t index, int64_t ts)
{
	return index < gaps->spans->len && get_interval(gaps, index)->from < ts;
}

bool loss_intervals_overlap(const struct loss_intervals *gaps, int64_t from, int64_t to)
{
	return gaps->spans && begins_before(gaps, find_first_after(gaps, from), to);
}

bool loss_intervals_find_extent(const struct loss_intervals *gaps, int64_t from, int64_t to,
				struct time_window *extent)
{
	if (!loss_intervals_overlap(gaps, from, to))
		return false;

	const size_t first = find_first_after(gaps, from), next = find_first_after(gaps, to);
	const size_t last =
		next <= first || begins_before(gaps, next, to) ? MAX(next, first) : next - 1;

	*extent = (struct time_window){ .from = get_interval(gaps, first)->from,
					.to = get_interval(gaps, last)->to };
	return true;
}
