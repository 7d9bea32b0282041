#include "model/span_set.h"

#include "base/idmap.h"

struct span_set {
	struct idmap windows_by_owner; /* of GArray of struct time_window */
	GPtrArray *arrays;	       /* owns those */
};

struct span_set *span_set_create(void)
{
	struct span_set *set = g_new0(struct span_set, 1);

	set->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	return set;
}

void span_set_destroy(struct span_set *set)
{
	idmap_deinit(&set->windows_by_owner);
	g_ptr_array_unref(set->arrays);
	g_free(set);
}

static uint64_t get_owner_key(struct span_owner owner)
{
	return owner.tid > 0 ? (uint64_t)owner.tid : UINT64_C(1) << 32 | (uint32_t)owner.cpu;
}

void span_set_add(struct span_set *set, struct span_owner owner, struct time_window window)
{
	GArray *windows = idmap_get_pointer(&set->windows_by_owner, get_owner_key(owner));

	if (!windows) {
		windows = g_array_new(FALSE, FALSE, sizeof(struct time_window));
		g_ptr_array_add(set->arrays, windows);
		idmap_put_pointer(&set->windows_by_owner, get_owner_key(owner), windows);
	}
	g_array_append_val(windows, window);
}

static int compare_starts(const void *left, const void *right)
{
	const struct time_window *a = left, *b = right;

	return (a->from > b->from) - (a->from < b->from);
}

static void merge_windows(GArray *windows)
{
	struct time_window *items = (struct time_window *)(void *)windows->data;
	unsigned int last = 0;

	g_array_sort(windows, compare_starts);
	for (size_t i = 1; i < windows->len; i++) {
		if (items[i].from <= items[last].to)
			items[last].to = MAX(items[last].to, items[i].to);
		else
			items[++last] = items[i];
	}
	g_array_set_size(windows, last + 1);
}

void span_set_finish(struct span_set *set)
{
	for (size_t i = 0; i < set->arrays->len; i++)
		merge_windows(set->arrays->pdata[i]);
}

struct window_slice span_set_find_overlaps(const struct span_set *set, struct span_owner owner,
					   struct time_window range)
{
	static const struct time_window unbounded = { .from = INT64_MIN, .to = INT64_MAX };

	if (!set)
		return (struct window_slice){ .items = &unbounded, .count = 1 };

	const GArray *windows = idmap_get_pointer(&set->windows_by_owner, get_owner_key(owner));

	if (!windows)
		return (struct window_slice){ 0 };

	const struct time_window *items = (const void *)windows->data;
	size_t first = 0, end = windows->len;

	while (first < end) {
		const size_t middle = first + (end - first) / 2;

		if (items[middle].to < range.from)
			first = middle + 1;
		else
			end = middle;
	}
	while (end < windows->len && items[end].from <= range.to)
		end++;
	return (struct window_slice){ .items = items + first, .count = end - first };
}

bool span_set_contains(const struct span_set *set, struct span_owner owner, int64_t ts)
{
	return span_set_find_overlaps(set, owner, (struct time_window){ .from = ts, .to = ts })
		.count;
}

int64_t span_set_measure_overlap(const struct span_set *set, struct span_owner owner,
				 struct time_window range)
{
	const struct window_slice slice = span_set_find_overlaps(set, owner, range);
	int64_t total = 0;

	for (size_t i = 0; i < slice.count; i++) {
		const struct time_window part = time_window_intersect(slice.items[i], range);

		total += part.to - part.from;
	}
	return total;
}

void filter_set_spans(struct filter *filter, const void *trace, struct span_set *set)
{
	if (!filter->span_sets)
		filter->span_sets =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)span_set_destroy);
	g_hash_table_insert(filter->span_sets, (void *)trace, set);
}

const struct span_set *filter_get_spans(const struct filter *filter, const void *trace)
{
	return filter && filter->span_sets ? g_hash_table_lookup(filter->span_sets, trace) : NULL;
}
