/* tracedb latency */
#include "analysis/latency/latency_report.h"
#include "base/choices.h"
#include "cli/session.h"

#include <inttypes.h>

static const struct cli_option own_options[] = {
	{ "kind", "KIND", "only spans of this kind",
	  .choices = CHOICES("syscall", "hardirq", "softirq", "fault", "block", "lock", "workqueue",
			     "marker", "probe", "idle") },
	{ "name", "GLOB", "only spans whose name matches" },
	{ "by", "KEYS", "the grouping keys; name by default", .choices = latency_key_names,
	  .list = true },
	{ "histogram", NULL, "show each group's distribution of durations" },
	{ "slowest", "N", "list the N longest spans instead" },
	{ "unpaired", NULL, "list the spans that have no end event instead" },
	{ "begin", "EVENT", "pair this event with --end, instead of reading stored spans",
	  .completion = COMPLETE_EVENT },
	{ "end", "EVENT", "the event that ends a pair", .completion = COMPLETE_EVENT },
	{ "key", "FIELDS", "the fields that both events of a pair share; common_pid by default" },
	{ "label", "FIELD", "name each pair by this field of its begin event" },
	{ 0 },
};

static bool check_options(const struct invocation *call, GError **error)
{
	static const char *const exclusive[][2] = {
		{ "slowest", "by" },	     { "slowest", "histogram" }, { "unpaired", "by" },
		{ "unpaired", "histogram" }, { "begin", "kind" },
	};
	static const char *const dependent[][2] = {
		{ "begin", "end" },
		{ "end", "begin" },
		{ "key", "begin" },
		{ "label", "begin" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(exclusive); i++) {
		if (!options_check_exclusive(call, exclusive[i][0], exclusive[i][1], error))
			return false;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(dependent); i++) {
		if (option_is_set(call, dependent[i][0]) && !option_is_set(call, dependent[i][1]))
			return fail_with_code(error, ERROR_USAGE, "--%s requires --%s",
					      dependent[i][0], dependent[i][1]);
	}
	if (call->filter.events)
		return fail_with_code(error, ERROR_USAGE,
				      "latency takes no --event; use --kind, --name or --begin");
	return true;
}

static void add_key(struct latency_request *request, enum latency_key key)
{
	for (size_t i = 0; i < request->key_count; i++) {
		if (request->keys[i] == key)
			return;
	}
	request->keys[request->key_count++] = key;
}

static bool read_keys(const struct invocation *call, struct latency_request *request,
		      GError **error)
{
	g_autofree const char **lists = option_get_texts(call, "by");
	g_autoptr(GArray) keys =
		choices_parse(*lists ? lists : CHOICES("name"), latency_key_names, "keys", error);

	if (!keys)
		return false;
	/* Spans of different kinds overlap, so their sum would count time twice. */
	if (!request->selection.kind && !request->selection.pairs)
		add_key(request, LATENCY_KEY_KIND);
	for (size_t i = 0; i < keys->len; i++)
		add_key(request, g_array_index(keys, unsigned int, i));
	return true;
}

static bool read_request(const struct invocation *call, const struct pair_request *pairs,
			 struct latency_request *request, GError **error)
{
	int64_t slowest_count = G_MAXINT32;

	if (!check_options(call, error))
		return false;
	if (!option_get_integer(call, "slowest", 1, G_MAXINT32, &slowest_count, error))
		return false;
	*request = (struct latency_request){
		.selection = { .filter = &call->filter,
			       .pairs = pairs->begin_event ? pairs : NULL,
			       .kind = option_get_text(call, "kind"),
			       .name_glob = option_get_text(call, "name"),
			       .only_unpaired = option_is_set(call, "unpaired") },
		.histogram = option_is_set(call, "histogram"),
		.limit = MIN(call->limit, (uint64_t)slowest_count),
	};
	return read_keys(call, request, error);
}

static void print_notes(struct invocation *call, const struct trace *trace,
			const struct span_selection *selection, const struct latency_result *result)
{
	if (!result->counts.selected && (selection->pairs || selection->only_unpaired))
		invocation_print_note(call, "'%s' has no matching spans", trace->name);
	else if (!result->counts.selected)
		invocation_print_note(
			call,
			"'%s' has no matching spans; 'tracedb help latency' lists the events to record",
			trace->name);
	if (result->counts.truncated)
		invocation_print_note(
			call,
			"where 'truncated' is not 0, durations are lower bounds; spans without %s: %" PRIu64,
			selection->pairs || selection->only_unpaired ? "an end event"
								     : "a begin or an end event",
			result->counts.truncated);
	if (result->has_approximate_percentiles)
		invocation_print_note(call, "the percentiles of large groups are within 0.4%%");
	if (trace->ticks)
		invocation_print_note(call, "the clock is not a time, so durations are its ticks");
}

static bool run_latency(struct invocation *call, GError **error)
{
	CLEANUP(session_deinit) struct session session = { .call = call };
	const struct pair_request pairs = { .begin_event = option_get_text(call, "begin"),
					    .end_event = option_get_text(call, "end"),
					    .key_fields = option_get_text(call, "key"),
					    .label_field = option_get_text(call, "label") };
	const bool is_list = option_is_set(call, "slowest") || option_is_set(call, "unpaired");
	struct latency_request request;
	struct latency_result result = { 0 };

	if (!read_request(call, &pairs, &request, error))
		return false;

	struct trace *trace = session_open_trace(&session, call->operands[0], NULL, error);

	if (!trace)
		return false;
	if (!(is_list ? latency_write_slowest : latency_write_groups)(
		    trace, &request, invocation_begin_rows(call), &result, error))
		return false;
	invocation_end_rows(call);
	print_notes(call, trace, &request.selection, &result);
	return true;
}

const struct command latency_command = {
	.name = "latency",
	.usage = "[TRACE]",
	.summary = "summarize the durations of system calls, I/O and other spans",
	.description = "Spans come from the events raw_syscalls, irq, block, lock:contention_*, "
		       "workqueue and power:cpu_idle, and from page faults, markers and probes. "
		       "--begin and --end pair any two events. The filters test a span's start.",
	.example = "tracedb latency --kind syscall\n"
		   "tracedb latency --kind block --histogram\n"
		   "tracedb latency --begin kmalloc --end kfree --key ptr --label call_site",
	.options = OPTION_GROUPS(own_options, limit_options, filter_options, span_options,
				 format_options, output_options, symbol_options),
	.max_operands = 1,
	.completion = COMPLETE_TRACE_OR_FILE,
	.paged = true,
	.run = run_latency,
};
