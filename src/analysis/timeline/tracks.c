#include "analysis/timeline/tracks.h"

#include "analysis/timeline/marker_tracks.h"
#include "analysis/timeline/state_tracks.h"
#include "store/read/scan.h"
#include "store/read/stack_table.h"

const char *const track_part_names[] = { "calls", "sched", "states", "markers", "events", NULL };

struct track_walker {
	struct trace *trace;
	const struct filter *filter;
	unsigned int parts;
	struct track_sink *sink;
	struct stack_table *names;
};

static bool is_part_selected(const struct track_walker *walk, enum track_part part,
			     const char *system, const char *event)
{
	return walk->parts >> part & 1 && filter_has_event(walk->filter, system, event);
}

static struct value get_column_value(const struct scan_row *row, int column)
{
	return db_get_value(row->statement, SCAN_OWN_COLUMNS + column);
}

static struct track_item track_item_from_row(const struct scan_row *row, const char *category,
					     const char *name)
{
	return (struct track_item){
		.shape = ITEM_INSTANT,
		.track = TRACK_THREAD,
		.task = row->task,
		.cpu = row->context.cpu,
		.category = category,
		.name = name,
		.ts = row->ts,
	};
}

/* Spans use the record timestamps, since calltime and rettime need not nest with those. */
static bool emit_call(const struct track_walker *walk, const struct scan_row *row, GError **error)
{
	static const struct column keys[] = { { "id" }, { "dur" }, { "retval" } };
	const struct value values[] = { value_integer(row->id), get_column_value(row, 2),
					get_column_value(row, 3) };
	const struct frame *frame = stack_table_get_frame(walk->names, scan_get_integer(row, 0));
	char address[sizeof("0x") + 16];
	struct track_item item = track_item_from_row(row, "call", frame->symbol);

	if (!item.name) {
		g_snprintf(address, sizeof(address), "0x%" G_GINT64_MODIFIER "x", frame->ip);
		item.name = address;
	}
	item.shape = scan_is_null(row, 1) ? ITEM_INSTANT : ITEM_SPAN;
	item.dur = scan_get_integer(row, 1);
	item.buffer = row->context.buffer;
	ITEM_DETAILS(item, keys, values);
	return walk->sink->put(walk->sink, &item, error);
}

static bool emit_loss(const struct track_walker *walk, const struct scan_row *row, GError **error)
{
	static const struct column keys[] = { { "count" } };
	const struct value values[] = { get_column_value(row, 0) };
	struct track_item item = track_item_from_row(row, "loss", "lost events");

	item.shape = ITEM_SPAN;
	item.track = TRACK_LOSSES;
	item.buffer = row->context.buffer;
	item.ts = MIN(row->ts, MAX(scan_get_integer(row, 1), walk->trace->first_ts));
	item.dur = row->ts - item.ts;
	ITEM_DETAILS(item, keys, values);
	return walk->sink->put(walk->sink, &item, error);
}

static bool walk_rows_with_role(const struct track_walker *walk, enum table_role role,
				const char *const *columns,
				bool (*put)(const struct track_walker *, const struct scan_row *,
					    GError **),
				GError **error)
{
	const struct stored_type *type = trace_find_type(walk->trace, role, NULL);
	g_autoptr(Scan) scan = scan_create(walk->trace, walk->filter, error);

	if (!scan)
		return false;
	if (type && !scan_add(scan, type, columns, NULL, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		if (!put(walk, row, error))
			return false;
	}
	return scan_finish(scan, error);
}

static bool walk_states(const struct track_walker *walk, GError **error)
{
	const struct state_track_selection selection = {
		.threads = is_part_selected(walk, PART_STATES, "sched", "sched_switch"),
		.cpus = is_part_selected(walk, PART_SCHED, "sched", "sched_switch"),
	};

	if (!selection.threads && !selection.cpus)
		return true;
	return state_tracks_walk(walk->trace, walk->filter, selection, walk->sink, error);
}

/* The columns of an event type's table that are emitted as attributes of its events. */
struct details {
	GPtrArray *sources; /* column names; NULL-terminated */
	GArray *keys;	    /* of struct column */
};

static void details_destroy(void *data)
{
	struct details *details = data;

	g_ptr_array_unref(details->sources);
	g_array_unref(details->keys);
	g_free(details);
}

static struct details *details_create(const struct layout *layout)
{
	static const char *const sample_columns[] = { "frame", "address", NULL };
	struct details *details = g_new(struct details, 1);

	*details = (struct details){ .sources = g_ptr_array_new(),
				     .keys = g_array_new(FALSE, FALSE, sizeof(struct column)) };
	for (size_t i = 0; i < layout->columns->len; i++) {
		const struct layout_column *column = layout_get_column(layout, i);
		struct column key = { column->name,
				      column->type == COLUMN_ADDRESS ? UNIT_ADDRESS : UNIT_PLAIN };

		if (layout_column_is_visible(column))
			key.name += PREFIX_SIZE;
		else if (layout->system || !g_strv_contains(sample_columns, column->name))
			continue;
		else if (!strcmp(column->name, "frame"))
			key.name = "symbol";
		g_ptr_array_add(details->sources, column->name);
		g_array_append_val(details->keys, key);
	}
	g_ptr_array_add(details->sources, NULL);
	return details;
}

static struct value get_detail_value(const struct track_walker *walk, const struct scan_row *row,
				     const char *source, int column)
{
	if (!strncmp(source, NAME_PREFIX, PREFIX_SIZE))
		return value_text(stack_table_get_name(walk->names, scan_get_integer(row, column)));
	if (!strcmp(source, "frame"))
		return value_text(
			stack_table_get_frame(walk->names, scan_get_integer(row, column))->symbol);
	return get_column_value(row, column);
}

static bool emit_events(const struct track_walker *walk, struct scan *scan, GError **error)
{
	g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(struct value));

	for (const struct scan_row *row; (row = scan_next(scan));) {
		const struct details *details = row->tag;
		struct track_item item = track_item_from_row(
			row, row->type->system ? row->type->system : "sample", row->type->name);

		if (!row->ts && row->type->sampled)
			continue; /* no time, as in an off-CPU summary sample */
		g_array_set_size(values, details->keys->len);
		for (unsigned int i = 0; i < values->len; i++)
			g_array_index(values, struct value, i) =
				get_detail_value(walk, row, details->sources->pdata[i], (int)i);
		item.keys = (const struct column *)(void *)details->keys->data;
		item.values = (const struct value *)(void *)values->data;
		item.count = values->len;
		if (!walk->sink->put(walk->sink, &item, error))
			return false;
	}
	return scan_finish(scan, error);
}

static bool walk_events(const struct track_walker *walk, const struct stored_type *markers,
			GError **error)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(details_destroy);
	g_autoptr(Scan) scan = scan_create(walk->trace, walk->filter, error);

	if (!scan)
		return false;
	for (size_t i = 0; i < walk->trace->types->len; i++) {
		const struct stored_type *type = walk->trace->types->pdata[i];

		if (type->role != ROLE_EVENT || !type->layout || type == markers ||
		    !is_part_selected(walk, PART_EVENTS, type->system, type->name))
			continue;

		struct details *details = details_create(type->layout);

		g_ptr_array_add(all, details);
		if (!scan_add(scan, type, (const char *const *)details->sources->pdata, details,
			      error))
			return false;
	}
	return emit_events(walk, scan, error);
}

bool tracks_walk(struct trace *trace, const struct filter *filter, unsigned int parts,
		 struct track_sink *sink, GError **error)
{
	g_autoptr(StackTable) names = stack_table_create(trace, error);
	const struct track_walker walk = {
		.trace = trace,
		.filter = filter,
		.parts = parts,
		.sink = sink,
		.names = names,
	};
	const bool calls = trace_count_rows(trace, ROLE_CALL) &&
			   (is_part_selected(&walk, PART_CALLS, "ftrace", "funcgraph_entry") ||
			    is_part_selected(&walk, PART_CALLS, "ftrace", "funcgraph_exit"));
	const struct stored_type *markers = is_part_selected(&walk, PART_MARKERS, "ftrace", "print")
						    ? markers_find_type(trace)
						    : NULL;

	if (!names)
		return false;
	if (!walk_rows_with_role(&walk, ROLE_LOSS, SCAN_COLUMNS("count", "since"), emit_loss,
				 error))
		return false;
	if (!walk_states(&walk, error))
		return false;
	if (calls &&
	    !walk_rows_with_role(&walk, ROLE_CALL, SCAN_COLUMNS("frame", "span", "dur", "retval"),
				 emit_call, error))
		return false;
	if (markers &&
	    !markers_walk(trace, filter, calls ? TRACK_MARKERS : TRACK_THREAD, sink, error))
		return false;
	if (!walk_events(&walk, markers, error))
		return false;
	return stack_table_finish(names, error);
}
