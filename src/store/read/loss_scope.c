#include "store/read/loss_scope.h"

#include "store/read/scan.h"

/* The rows of one event type in one buffer on one CPU, including duplicates. */
struct buffer_extent {
	int64_t first_ts, last_ts;
	uint64_t row_count;
	GArray *losses; /* of struct time_window, in order of time */
};

struct type_usage {
	GHashTable *extents; /* by CPU and buffer */
	size_t buffer_count;
	bool contributes[UINT8_MAX + 1]; /* by buffer: it has a row that is not a duplicate */
};

static void extent_destroy(void *extent)
{
	g_array_unref(((struct buffer_extent *)extent)->losses);
	g_free(extent);
}

static struct buffer_extent *get_extent(const struct type_usage *usage, size_t buffer, int32_t cpu)
{
	void *key = GUINT_TO_POINTER((unsigned int)MAX(cpu + 1, 0) << 8 | buffer);
	struct buffer_extent *extent = g_hash_table_lookup(usage->extents, key);

	if (!extent) {
		extent = g_new0(struct buffer_extent, 1);
		extent->losses = g_array_new(FALSE, FALSE, sizeof(struct time_window));
		g_hash_table_insert(usage->extents, key, extent);
	}
	return extent;
}

static bool measure_usage(struct type_usage *usage, struct trace *trace,
			  const struct stored_type *type, GError **error)
{
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);

	if (!scan)
		return false;
	scan_include_duplicates(scan);
	if (!scan_add(scan, type, NULL, NULL, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		struct buffer_extent *extent =
			get_extent(usage, row->context.buffer, row->context.cpu);

		if (!extent->row_count++)
			extent->first_ts = row->ts;
		extent->last_ts = row->ts;
		usage->contributes[row->context.buffer] |= !row->context.duplicate;
	}
	return scan_finish(scan, error);
}

static bool has_loss_in(const struct buffer_extent *extent, struct time_window window)
{
	const struct time_window *losses = (const void *)extent->losses->data;
	size_t low = 0, high = extent->losses->len;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (losses[middle].to > window.from)
			high = middle;
		else
			low = middle + 1;
	}
	return low < extent->losses->len && losses[low].from < window.to;
}

/*
 * Whether another instance recorded the event type throughout `loss`. For a loss before the first
 * row or after the last, the other instance only has to reach that row. An instance with fewer rows
 * does not count, since it may have had a filter.
 */
static bool is_covered(const struct type_usage *usage, const struct loss *loss)
{
	const struct buffer_extent *own = get_extent(usage, loss->buffer, loss->cpu);
	const int64_t from = loss->window.to <= own->first_ts ? own->first_ts : loss->window.from;
	const int64_t to = MIN(loss->window.to, own->last_ts);

	for (size_t buffer = 0; buffer < usage->buffer_count; buffer++) {
		const struct buffer_extent *other = get_extent(usage, buffer, loss->cpu);

		if (other->row_count > own->row_count && other->first_ts <= from &&
		    other->last_ts >= to && !has_loss_in(other, loss->window))
			return true;
	}
	return false;
}

static bool remove_unrelated(GArray *losses, struct trace *trace, const struct stored_type *type,
			     GError **error)
{
	g_autoptr(GHashTable) extents = g_hash_table_new_full(NULL, NULL, NULL, extent_destroy);
	struct type_usage usage = { .extents = extents, .buffer_count = trace->buffers->len };
	struct loss *all = (void *)losses->data;
	unsigned int kept_count = 0;

	if (!measure_usage(&usage, trace, type, error))
		return false;
	for (size_t i = 0; i < losses->len; i++)
		g_array_append_val(get_extent(&usage, all[i].buffer, all[i].cpu)->losses,
				   all[i].window);
	for (size_t i = 0; i < losses->len; i++) {
		if (usage.contributes[all[i].buffer] && !is_covered(&usage, &all[i]))
			all[kept_count++] = all[i];
	}
	g_array_set_size(losses, kept_count);
	return true;
}

GArray *loss_scope_load(struct trace *trace, const struct stored_type *type, GError **error)
{
	const struct stored_type *loss_type = trace_find_type(trace, ROLE_LOSS, NULL);
	g_autoptr(GArray) losses = g_array_new(FALSE, FALSE, sizeof(struct loss));
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);

	if (!scan)
		return NULL;
	if (loss_type && !scan_add(scan, loss_type, SCAN_COLUMNS("since"), NULL, error))
		return NULL;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		const struct loss loss = { .id = row->id,
					   .window = { .from = scan_get_integer(row, 0),
						       .to = row->ts },
					   .cpu = row->context.cpu,
					   .buffer = row->context.buffer };

		g_array_append_val(losses, loss);
	}
	if (!scan_finish(scan, error))
		return NULL;
	if (type && losses->len && trace->buffers->len > 1 &&
	    !remove_unrelated(losses, trace, type, error))
		return NULL;
	return g_steal_pointer(&losses);
}
