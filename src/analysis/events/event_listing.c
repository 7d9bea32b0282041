#include "analysis/events/event_listing.h"

#include "analysis/events/event_condition.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/text_cache.h"

#include <inttypes.h>

#define MAX_CACHED_STACKS (16 << 20) /* bytes, for all traces together */

struct listed_trace {
	struct filter filter;
	const struct clock_relation *clock; /* NULL unless the listing is merged */
	struct scan *scan;
	struct event_text *texts;
	struct text_cache stacks;
	struct listed_event event;
};

struct event_listing {
	const struct events_request *request;
	struct listed_trace *sources;
	size_t source_count;
	struct heap heap; /* of the sources that have a row */
	GString *text, *stack;
	bool started;
	uint64_t count;
};

static bool is_listed(const struct events_request *request, const struct stored_type *type)
{
	return type->role == ROLE_EVENT
		       ? filter_has_event(request->filter, type->system, type->name)
		       : type->role == ROLE_SWITCH && request->switches;
}

/* Includes the fields of event types that --event excludes, so that naming one is not an error. */
static struct event_condition *create_condition(const GPtrArray *traces, const char *condition)
{
	g_autoptr(GPtrArray) layouts = g_ptr_array_new();

	for (size_t i = 0; i < traces->len; i++) {
		const struct trace *trace = traces->pdata[i];

		for (size_t j = 0; j < trace->types->len; j++) {
			const struct stored_type *type = trace->types->pdata[j];

			if (type->role == ROLE_EVENT || type->role == ROLE_SWITCH)
				g_ptr_array_add(layouts, (struct layout *)type->layout);
		}
	}
	return event_condition_create(condition, layouts);
}

static bool add_event_type(struct listed_trace *source, const struct stored_type *type,
			   const struct event_condition *where, GError **error)
{
	if (!where)
		return event_text_add(source->texts, source->scan, type, NULL, error);

	const struct scan_condition condition = event_condition_bind_layout(where, type->layout);
	const bool added = event_text_add(source->texts, source->scan, type, &condition, error);

	g_free(condition.names);
	if (!added)
		event_condition_explain_error(where, error);
	return added;
}

static bool source_init(struct listed_trace *source, struct trace *trace,
			const struct events_request *request, const struct event_condition *where,
			GError **error)
{
	source->event.trace = trace;
	source->scan = scan_create(trace, &source->filter, error);
	if (!source->scan)
		return false;
	scan_include_duplicates(source->scan);
	source->texts = event_text_create(trace, error);
	for (size_t i = 0; source->texts && i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (type->role == ROLE_LOSS ? !add_event_type(source, type, NULL, error)
					    : is_listed(request, type) &&
						      !add_event_type(source, type, where, error))
			return false;
	}
	return source->texts;
}

static struct time_bound convert_time_bound(const struct clock_relation *clock, bool set,
					    int64_t ts)
{
	const bool is_finite = set && ts != INT64_MAX;

	return (struct time_bound){ .set = set,
				    .value = is_finite ? clock_relation_convert_back(clock, ts)
						       : ts };
}

/*
 * Returns the filter for the trace `index`. In a merged listing, times are on the clock of the
 * first trace, and +TIME is relative to the start of the earliest.
 */
static struct filter resolve_filter_times(const GPtrArray *traces, size_t index,
					  const struct events_request *request)
{
	struct filter filter = *request->filter;
	int64_t start = INT64_MAX;

	if (!request->clocks)
		return filter;
	for (size_t i = 0; i < traces->len; i++) {
		const struct trace *trace = traces->pdata[i];

		start = MIN(start, clock_relation_convert(&request->clocks[i], trace->first_ts));
	}

	const struct time_window window = filter_get_window(&filter, start);

	filter.from = convert_time_bound(&request->clocks[index], filter.from.set, window.from);
	filter.to = convert_time_bound(&request->clocks[index], filter.to.set, window.to);
	return filter;
}

/* Moves `source` to its next row. Returns false at the end. */
static bool read_next_row(struct listed_trace *source)
{
	const struct scan_row *row = scan_next(source->scan);

	source->event.row = row;
	if (!row)
		return false;
	source->event.ts =
		source->clock && row->ts ? clock_relation_convert(source->clock, row->ts) : row->ts;
	return true;
}

/* A converted timestamp can be negative, so the sign bit is inverted. */
static uint64_t get_sort_key(const struct listed_trace *source)
{
	return source->clock ? (uint64_t)source->event.ts ^ (uint64_t)INT64_MIN : 0;
}

struct event_listing *event_listing_create(const GPtrArray *traces,
					   const struct events_request *request, GError **error)
{
	g_autoptr(EventListing) listing = g_new0(struct event_listing, 1);
	g_autoptr(EventCondition) where =
		request->where ? create_condition(traces, request->where) : NULL;

	listing->request = request;
	listing->text = g_string_new(NULL);
	listing->stack = g_string_new(NULL);
	listing->sources = g_new0(struct listed_trace, traces->len);
	listing->source_count = traces->len;
	for (size_t i = 0; i < traces->len; i++) {
		struct listed_trace *source = &listing->sources[i];

		source->filter = resolve_filter_times(traces, i, request);
		source->clock = request->clocks ? &request->clocks[i] : NULL;
		if (!source_init(source, traces->pdata[i], request, where, error))
			return NULL;
		if (read_next_row(source))
			heap_push(&listing->heap, (struct heap_entry){ .key = get_sort_key(source),
								       .tie = i,
								       .item = source });
	}
	return g_steal_pointer(&listing);
}

void event_listing_destroy(struct event_listing *listing)
{
	if (!listing)
		return;
	for (size_t i = 0; i < listing->source_count; i++) {
		scan_destroy(listing->sources[i].scan);
		text_cache_clear(&listing->sources[i].stacks);
		event_text_destroy(listing->sources[i].texts);
	}
	heap_deinit(&listing->heap);
	g_string_free(listing->text, TRUE);
	g_string_free(listing->stack, TRUE);
	g_free(listing->sources);
	g_free(listing);
}

static void append_frame(GString *text, const struct frame *frame, bool trusted)
{
	event_text_append_frame(text, frame->ip, frame);
	if (frame->file)
		g_string_append_printf(text, " %s:%" PRIu32, frame->file, frame->line);
	g_string_append(text, frame->inlined ? " [inlined]" : "");
	g_string_append(text, frame->inferred ? " [inferred]" : "");
	g_string_append(text, trusted ? "\n" : " [doubtful]\n");
}

static const char *describe_stack(GString *text, struct stack_table *table, int64_t id)
{
	const struct stack *stack = stack_table_get_stack(table, id);

	if (!stack)
		return NULL;
	g_string_truncate(text, 0);
	for (uint32_t i = 0; i < stack->depth; i++)
		append_frame(text, stack_table_get_frame(table, stack->frames[i]),
			     i < stack->trusted);
	if (stack->ending != ENDING_COMPLETE && stack->ending != ENDING_UNKNOWN)
		g_string_append_printf(text, "[cut: %s]\n", stack_ending_get_name(stack->ending));
	return text->len ? g_string_truncate(text, text->len - 1)->str : NULL;
}

static const char *get_stack_text(struct event_listing *listing, struct listed_trace *source)
{
	const int64_t id = event_text_get_stack_id(source->event.row);
	const char *text = text_cache_get(&source->stacks, id);

	if (!text &&
	    (text = describe_stack(listing->stack, event_text_get_stack_table(source->texts), id)))
		text_cache_put(&source->stacks, id, text,
			       MAX_CACHED_STACKS / listing->source_count);
	return text;
}

static void advance_first_source(struct event_listing *listing)
{
	struct listed_trace *source = listing->heap.entries->item;

	if (!read_next_row(source))
		heap_pop(&listing->heap);
	else if (listing->heap.count > 1)
		heap_rekey_top(&listing->heap, get_sort_key(source));
}

const struct listed_event *event_listing_next(struct event_listing *listing)
{
	const struct events_request *request = listing->request;

	if (listing->count == request->limit)
		return NULL;
	if (listing->started && listing->heap.count)
		advance_first_source(listing);
	listing->started = true;
	if (!listing->heap.count)
		return NULL;

	struct listed_trace *source = listing->heap.entries->item;
	const struct scan_row *row = source->event.row;

	event_text_append(g_string_truncate(listing->text, 0), source->texts, row, request->style);
	source->event.text = listing->text->str;
	if (request->stacks)
		source->event.stack = get_stack_text(listing, source);
	listing->count += row->type->role != ROLE_LOSS;
	return &source->event;
}

uint64_t event_listing_get_count(const struct event_listing *listing)
{
	return listing->count;
}

bool event_listing_finish(struct event_listing *listing, GError **error)
{
	for (size_t i = 0; i < listing->source_count; i++) {
		if (!scan_finish(listing->sources[i].scan, error))
			return false;
		if (!event_text_finish(listing->sources[i].texts, error))
			return false;
	}
	return true;
}

bool event_listing_write_rows(struct event_listing *listing, struct row_sink *sink, GError **error)
{
	static const struct column columns[] = {
		{ "id" },     { "trace" },  { "ts", UNIT_TIMESTAMP },
		{ "cpu" },    { "pid" },    { "tid" },
		{ "comm" },   { "system" }, { "event" },
		{ "buffer" }, { "text" },   { "stack" },
	};

	if (!sink->begin(sink, columns, G_N_ELEMENTS(columns) - !listing->request->stacks, error))
		return false;
	for (const struct listed_event *event; (event = event_listing_next(listing));) {
		const struct scan_row *row = event->row;
		const bool lost = row->type->role == ROLE_LOSS;
		const struct value values[] = {
			value_integer(row->id),
			value_text(event->trace->name),
			value_integer_or_null(row->ts, event->ts),
			value_from_id(row->context.cpu),
			value_from_id(lost ? UNKNOWN_ID : row->task->thread->pid),
			value_from_id(lost ? UNKNOWN_ID : row->task->thread->tid),
			value_text(lost ? NULL : row->task->comm),
			value_text(row->type->system),
			value_text(row->type->name),
			value_text(trace_get_buffer_name(event->trace, row->context.buffer)),
			value_text(event->text),
			value_text(event->stack),
		};

		if (!sink->row(sink, values, error))
			return false;
	}
	return true;
}
