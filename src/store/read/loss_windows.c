#include "store/read/loss_windows.h"

#include "store/read/loss_intervals.h"
#include "store/read/loss_scope.h"

static int compare_losses(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

/* Returns the losses of any of `types`, once each, in order of id. */
static GArray *load_losses(struct trace *trace, const GPtrArray *types, GError **error)
{
	g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct loss));
	g_autoptr(GHashTable) ids =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	/* With one buffer, every type has the same losses. */
	const size_t type_count = trace->buffers->len > 1 ? types->len : MIN(types->len, 1);

	for (size_t i = 0; i < type_count; i++) {
		g_autoptr(GArray) losses = loss_scope_load(trace, types->pdata[i], error);

		if (!losses)
			return NULL;
		for (size_t j = 0; j < losses->len; j++) {
			const struct loss *loss = &g_array_index(losses, struct loss, j);

			if (g_hash_table_add(ids, g_memdup2(&loss->id, sizeof(loss->id))))
				g_array_append_vals(all, loss, 1);
		}
	}
	g_array_sort(all, compare_losses);
	return g_steal_pointer(&all);
}

static void intervals_destroy(void *intervals)
{
	loss_intervals_deinit(intervals);
	g_free(intervals);
}

static void add_cpu(void *cpu, void *losses, void *by_cpu)
{
	struct loss_intervals *intervals = g_new(struct loss_intervals, 1);

	loss_intervals_init_from_losses(intervals, losses);
	g_hash_table_insert(by_cpu, cpu, intervals);
}

bool loss_windows_init(struct loss_windows *windows, struct trace *trace, const GPtrArray *types,
		       bool per_cpu, GError **error)
{
	g_autoptr(GArray) losses = load_losses(trace, types, error);
	g_autoptr(GHashTable) groups =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);

	*windows = (struct loss_windows){
		.by_cpu = g_hash_table_new_full(NULL, NULL, NULL, intervals_destroy),
		.per_cpu = per_cpu,
	};
	if (!losses)
		return false;
	for (size_t i = 0; i < losses->len; i++) {
		const struct loss *loss = &g_array_index(losses, struct loss, i);
		void *cpu = GINT_TO_POINTER(per_cpu ? loss->cpu : UNKNOWN_ID);
		GArray *group = g_hash_table_lookup(groups, cpu);

		if (!group) {
			group = g_array_new(FALSE, FALSE, sizeof(struct loss));
			g_hash_table_insert(groups, cpu, group);
		}
		g_array_append_vals(group, loss, 1);
	}
	g_hash_table_foreach(groups, add_cpu, windows->by_cpu);
	return true;
}

void loss_windows_deinit(struct loss_windows *windows)
{
	g_clear_pointer(&windows->by_cpu, g_hash_table_unref);
}

static void narrow_window(struct time_window *window, const struct loss_windows *windows,
			  int32_t cpu, int64_t ts)
{
	const struct loss_intervals *intervals =
		g_hash_table_lookup(windows->by_cpu, GINT_TO_POINTER(cpu));

	if (!intervals)
		return;

	const struct time_window *losses = (const void *)intervals->spans->data;
	size_t low = 0, high = intervals->spans->len;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (losses[middle].to > ts)
			high = middle;
		else
			low = middle + 1;
	}
	if (low)
		window->from = MAX(window->from, losses[low - 1].to);
	if (low == intervals->spans->len)
		return;
	if (losses[low].from < ts)
		window->from = ts;
	window->to = MIN(window->to, MAX(losses[low].from, ts));
}

struct time_window loss_windows_find(const struct loss_windows *windows, int32_t cpu, int64_t ts)
{
	struct time_window window = { .from = INT64_MIN, .to = INT64_MAX };

	narrow_window(&window, windows, UNKNOWN_ID, ts);
	if (windows->per_cpu)
		narrow_window(&window, windows, cpu, ts);
	return window;
}
