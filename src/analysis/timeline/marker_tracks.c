/* Merges the marker events with the stored spans that they begin or end, both in id order. */
#include "analysis/timeline/marker_tracks.h"

#include "base/cleanup.h"
#include "formats/ftrace/marker.h"
#include "model/span_set.h"
#include "store/read/scan.h"
#include "store/read/span_cursor.h"

/* A span whose end event is still to be read. */
struct pending_end {
	int64_t id;
	const struct stored_task *task; /* of the begin event; NULL if the filter rejected it */
};

struct marker_walker {
	const struct trace *trace;
	const struct filter *filter;
	enum track_kind track;
	struct track_sink *sink;
	struct span_cursor spans;
	const struct stored_span *next_span; /* or NULL */
	GHashTable *pending_ends;	     /* a set of struct pending_end */
};

static void marker_walker_deinit(struct marker_walker *walker)
{
	span_cursor_deinit(&walker->spans);
	g_hash_table_unref(walker->pending_ends);
}

const struct stored_type *markers_find_type(const struct trace *trace)
{
	const struct stored_type *type = trace_find_type(trace, ROLE_EVENT, "print");

	return type && !g_strcmp0(type->system, "ftrace") ? type : NULL;
}

static bool matches_filter(const struct marker_walker *walker, const struct track_item *item)
{
	const struct time_window window =
		filter_get_window(walker->filter, walker->trace->first_ts);
	const struct stored_thread *thread = item->task->thread;

	return item->ts >= window.from && item->ts <= window.to &&
	       span_set_contains(filter_get_spans(walker->filter, walker->trace),
				 (struct span_owner){ .tid = thread->tid, .cpu = item->cpu },
				 item->ts) &&
	       filter_has_cpu(walker->filter, item->cpu) &&
	       filter_has_task(walker->filter, thread->pid, thread->tid, item->task->comm);
}

static bool emit_item(const struct marker_walker *walker, const struct track_item *item,
		      GError **error)
{
	return walker->sink->put(walker->sink, item, error);
}

/* `item` is the span's first event, as an instant. */
static bool emit_span(const struct marker_walker *walker, const struct stored_span *span,
		      struct track_item item, GError **error)
{
	static const struct column keys[] = { { "truncated" } };
	const struct value values[] = { value_integer_or_null(span->truncation, 1) };
	const int64_t end_ts = (int64_t)((uint64_t)span->ts + span->dur);
	const bool is_unfinished = !span->end_id && end_ts == walker->trace->last_ts;
	struct pending_end pending = { .id = span->end_id };

	item.name = span->name ? span->name : "[unknown]";
	item.ts = span->ts;
	item.dur = span->dur;
	ITEM_DETAILS(item, keys, values);
	if (matches_filter(walker, &item))
		pending.task = item.task;
	if (span->truncation == SPAN_COMPLETE)
		g_hash_table_add(walker->pending_ends, g_memdup2(&pending, sizeof(pending)));
	if (!pending.task)
		return true;
	if (!item.cookie) {
		item.shape = is_unfinished ? ITEM_UNFINISHED : ITEM_SPAN;
		return emit_item(walker, &item, error);
	}
	item.shape = ITEM_ASYNC_BEGIN;
	if (!emit_item(walker, &item, error))
		return false;
	if (span->truncation == SPAN_COMPLETE || is_unfinished)
		return true;
	item.shape = ITEM_ASYNC_END;
	item.ts = end_ts;
	return emit_item(walker, &item, error);
}

/* Only an asynchronous span has an item for its end. Frees `pending`. */
static bool emit_end(const struct marker_walker *walker, const struct pending_end *pending,
		     struct track_item item, GError **error)
{
	item.shape = ITEM_ASYNC_END;
	item.task = pending->task;
	g_hash_table_remove(walker->pending_ends, pending);
	if (!item.cookie || !item.task)
		return true;
	return emit_item(walker, &item, error);
}

static bool emit_unpaired(const struct marker_walker *walker, const struct marker *marker,
			  struct track_item item, GError **error)
{
	static const struct column keys[] = { { "value" } };
	const struct value values[] = { value_real(marker->value) };

	if (!matches_filter(walker, &item))
		return true;
	if (marker->type == MARKER_COUNTER) {
		item.shape = ITEM_COUNTER;
		ITEM_DETAILS(item, keys, values);
	}
	item.cookie = NULL;
	return emit_item(walker, &item, error);
}

static bool process_marker(struct marker_walker *walker, const struct scan_row *row, GError **error)
{
	const struct marker marker = marker_parse(scan_get_text(row, 0));
	g_autofree char *name = g_strndup(marker.name.start, marker.name.length);
	g_autofree char *cookie = g_strndup(marker.cookie.start, marker.cookie.length);
	const struct pending_end *pending = g_hash_table_lookup(walker->pending_ends, &row->id);
	struct track_item item = {
		.shape = ITEM_INSTANT,
		.track = walker->track,
		.task = row->task,
		.cpu = row->context.cpu,
		.category = "marker",
		.name = name,
		.ts = row->ts,
		.cookie = cookie,
	};

	while (walker->next_span && walker->next_span->id < row->id)
		walker->next_span = span_cursor_next(&walker->spans);
	if (walker->next_span && walker->next_span->id == row->id)
		return emit_span(walker, walker->next_span, item, error);
	if (pending)
		return emit_end(walker, pending, item, error);
	if (marker.type != MARKER_INSTANT && marker.type != MARKER_COUNTER)
		item.name = scan_get_text(row, 0);
	return emit_unpaired(walker, &marker, item, error);
}

bool markers_walk(struct trace *trace, const struct filter *filter, enum track_kind track,
		  struct track_sink *sink, GError **error)
{
	CLEANUP(marker_walker_deinit)
	struct marker_walker walker = {
		.trace = trace,
		.filter = filter,
		.track = track,
		.sink = sink,
		.pending_ends = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
	};
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);

	if (!scan)
		return false;
	if (!scan_add(scan, markers_find_type(trace), SCAN_COLUMNS("f_buf"), NULL, error))
		return false;
	if (!span_cursor_init(&walker.spans, trace, "marker", error))
		return false;
	walker.next_span = span_cursor_next(&walker.spans);
	for (const struct scan_row *row; (row = scan_next(scan));) {
		if (!process_marker(&walker, row, error))
			return false;
	}
	if (!scan_finish(scan, error))
		return false;
	return span_cursor_finish(&walker.spans, error);
}
