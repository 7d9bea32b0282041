/* tracedb events */
#include "analysis/events/event_listing.h"

#include "base/suggestion.h"
#include "cli/clock_support.h"
#include "cli/session.h"
#include "output/rows/event_lines.h"

static const struct cli_option own_options[] = {
	{ "where", "SQL",
	  "keep the events that meet this condition on their fields, the columns of the events view, and text" },
	{ "stacks", NULL, "show each event's call stack" },
	{ "fields", NULL, "show the fields as name=value, in place of the event's own text" },
	{ "flags", NULL, "show the state of interrupts and preemption" },
	{ "switches", NULL, "also list perf's context-switch records" },
	{ 0 },
};

static bool has_events(const struct trace *trace)
{
	return trace_count_rows(trace, ROLE_EVENT) || trace_count_rows(trace, ROLE_SWITCH) ||
	       trace_count_rows(trace, ROLE_LOSS);
}

static GPtrArray *open_traces(struct session *session, GError **error)
{
	static const struct trace_requirement need = {
		has_events, "events",
		"'tracedb info' lists its contents, and 'tracedb graph' shows any function_graph calls"
	};

	if (session->call->operand_count)
		return session_open_traces(session, session->call->operands, &need, error);

	struct trace *trace = session_open_trace(session, NULL, &need, error);
	GPtrArray *traces = trace ? g_ptr_array_new() : NULL;

	if (trace)
		g_ptr_array_add(traces, trace);
	return traces;
}

static void clear_relation(void *relation)
{
	clock_relation_deinit(relation);
}

/* Returns the struct clock_relation of each trace to the first. */
static GArray *relate_clocks(const GPtrArray *traces, GError **error)
{
	g_autoptr(GArray) relations = g_array_new(FALSE, TRUE, sizeof(struct clock_relation));

	g_array_set_clear_func(relations, clear_relation);
	g_array_set_size(relations, traces->len);
	for (size_t i = 0; i < traces->len; i++) {
		if (!clock_relation_init(&g_array_index(relations, struct clock_relation, i),
					 traces->pdata[i], traces->pdata[0], error))
			return NULL;
	}
	return g_steal_pointer(&relations);
}

static bool can_merge(struct invocation *call, const struct clock_relation *relations, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (relations[i].method)
			continue;
		invocation_print_note(
			call,
			"warning: the clocks do not agree, so one trace is listed after another: %s; " CLOCK_REMEDY,
			relations[i].conflict);
		return false;
	}
	return true;
}

static void print_clock_offsets(struct invocation *call, const GPtrArray *traces,
				const struct clock_relation *relations)
{
	for (size_t i = 0; i < traces->len; i++) {
		g_autoptr(GString) text = g_string_new(NULL);

		if (!relations[i].offset)
			continue;
		clock_append_relation(text, &relations[i], traces->pdata[i], traces->pdata[0]);
		invocation_print_note(call, "%s; the listed times include it", text->str);
	}
}

static void explain_empty_listing(struct invocation *call, const GPtrArray *traces)
{
	const GPtrArray *globs = call->filter.events;
	struct suggestion suggestion = { .typed = globs && globs->len ? globs->pdata[0] : "" };
	bool any_event = false, any_named = false, any_merged = false;

	for (size_t i = 0; i < traces->len; i++) {
		const struct trace *trace = traces->pdata[i];

		for (size_t j = 0; j < trace->types->len; j++) {
			const struct stored_type *type = trace->types->pdata[j];

			any_merged |= globs && !type->layout &&
				      filter_has_event(&call->filter, type->system, type->name);
			if (type->role != ROLE_EVENT)
				continue;
			any_event = true;
			any_named |= filter_has_event(&call->filter, type->system, type->name);
			suggestion_add_candidate(&suggestion, type->name);
		}
	}
	if (!any_event)
		invocation_print_note(
			call,
			"there are no events; --switches lists switch records, and 'tracedb graph' shows calls");
	else if (!any_named && any_merged)
		invocation_print_note(
			call,
			"those records are not events of their own; 'tracedb graph' shows calls, and --stacks shows stacks");
	else if (!any_named)
		invocation_print_note(call, "no event type matches --event%s",
				      suggestion.count ? suggestion_format(&suggestion)
						       : "; 'tracedb info' lists them");
	else
		invocation_print_note(call, "no event passes the filters");
}

static bool print_listing(struct invocation *call, const GPtrArray *traces,
			  struct event_listing *listing, GError **error)
{
	struct line_layout layout = { .flags = option_is_set(call, "flags") };

	if (call->format != FORMAT_TABLE)
		return event_listing_write_rows(listing, invocation_begin_rows(call), error);
	for (size_t i = 0; i < traces->len; i++)
		line_layout_add(&layout, traces->pdata[i], traces->len > 1);
	return event_lines_write(call->out, listing, &layout, error);
}

static bool run_events(struct invocation *call, GError **error)
{
	CLEANUP(session_deinit) struct session session = { call };
	struct events_request request = {
		.filter = &call->filter,
		.where = option_get_text(call, "where"),
		.style = option_is_set(call, "fields") ? EVENT_FIELDS : EVENT_PRINTED,
		.stacks = option_is_set(call, "stacks"),
		.switches = option_is_set(call, "switches"),
		.limit = call->limit,
	};

	g_autoptr(GPtrArray) traces = open_traces(&session, error);

	if (!traces)
		return false;

	g_autoptr(GArray) relations = relate_clocks(traces, error);

	if (!relations)
		return false;

	const struct clock_relation *clocks = (const void *)relations->data;

	if (can_merge(call, clocks, relations->len)) {
		request.clocks = clocks;
		print_clock_offsets(call, traces, clocks);
	}

	g_autoptr(EventListing) listing = event_listing_create(traces, &request, error);

	if (!listing || !print_listing(call, traces, listing, error) ||
	    !event_listing_finish(listing, error))
		return false;
	invocation_end_rows(call);
	if (!event_listing_get_count(listing) && call->limit)
		explain_empty_listing(call, traces);
	return true;
}

const struct command events_command = {
	.name = "events",
	.usage = "[TRACE]...",
	.summary = "list events as text, in time order",
	.description =
		"Each tracepoint is printed by its print format, and lost events are marked. "
		"Several traces are merged on the clock of the first, if they can be aligned.",
	.example = "tracedb events trace.dat --event 'sched:*' --time +1ms,+2ms\n"
		   "tracedb events --where \"next_comm = 'nginx'\" --stacks\n"
		   "tracedb events perf.data trace.dat",
	.options = OPTION_GROUPS(own_options, limit_options, filter_options, span_options,
				 format_options, output_options, symbol_options),
	.max_operands = ANY_NUMBER,
	.completion = COMPLETE_TRACE_OR_FILE,
	.paged = true,
	.run = run_events,
};
