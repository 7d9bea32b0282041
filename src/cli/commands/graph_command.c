/* tracedb graph */
#include "analysis/graph/graph_summary.h"
#include "analysis/sched/sleep_clock.h"
#include "cli/session.h"
#include "output/rows/graph_lines.h"

#include <inttypes.h>

#define MAX_SLOWEST 100000

static const struct cli_option own_options[] = {
	{ "function", "GLOBS", "keep only the subtrees under these functions" },
	{ "call", "ID", "keep only the subtree under this call" },
	{ "depth", "N", "keep N levels, from the outermost call or the root of a subtree" },
	{ "min-duration", "TIME", "keep the calls that took at least this long, such as 100us" },
	{ "no-irqs", NULL, "omit calls in hardware interrupts" },
	{ "no-events", NULL, "omit the trace's other events from the tree" },
	{ "summary", NULL, "add up the calls of each function" },
	{ "sort", "COLUMN", "the summary's column to rank by; total by default",
	  .choices = graph_metric_names },
	{ "slowest", "N", "list the N longest calls; with --function, of those functions" },
	{ 0 },
};

static bool has_calls(const struct trace *trace)
{
	return trace_find_type(trace, ROLE_CALL, NULL);
}

static bool check_options(const struct invocation *call, GError **error)
{
	if (!options_check_exclusive(call, "summary", "slowest", error) ||
	    !options_check_exclusive(call, "function", "call", error))
		return false;
	return !option_is_set(call, "sort") || option_is_set(call, "summary") ||
	       fail_with_code(error, ERROR_USAGE, "--sort is for --summary");
}

static char **parse_function_globs(const struct invocation *call)
{
	g_autofree const char **given = option_get_texts(call, "function");
	g_autofree char *joined = g_strjoinv(",", (char **)given);

	return *given ? g_strsplit(joined, ",", -1) : NULL;
}

static bool print_summary(struct invocation *call, struct trace *trace,
			  const struct graph_request *request, struct graph_walk_stats *stats,
			  GError **error)
{
	const enum graph_metric order =
		option_is_set(call, "sort") ? option_get_choice(call, "sort") : METRIC_TOTAL;
	bool coarse;

	if (order >= METRIC_ON_CPU && !sleep_clocks_exist(trace))
		return fail(
			error,
			"%s has no sched_switch events, so time asleep is unknown; record with '-e sched_switch'",
			trace->name);
	if (!graph_write_summary(trace, request, order, call->limit, invocation_begin_rows(call),
				 stats, &coarse, error))
		return false;
	invocation_end_rows(call);
	if (stats->unfinished)
		invocation_print_note(call,
				      "calls without a recorded return are not counted: %" PRIu64,
				      stats->unfinished);
	if (stats->unknown_sleeps)
		invocation_print_note(
			call,
			"calls whose switches may be missing are in neither on_cpu nor asleep: %" PRIu64,
			stats->unknown_sleeps);
	if (coarse)
		invocation_print_note(
			call,
			"with so many calls, the percentiles of frequent functions are within 0.4%%");
	return true;
}

static bool list_slowest(struct invocation *call, struct trace *trace,
			 const struct graph_request *request, size_t count,
			 struct graph_walk_stats *stats, GError **error)
{
	g_autofree char *operand =
		g_shell_quote(call->operand_count ? call->operands[0] : trace->name);

	if (!graph_write_slowest(trace, request, MIN(count, call->limit),
				 invocation_begin_rows(call), stats, error))
		return false;
	if (invocation_end_rows(call) && call->format == FORMAT_TABLE)
		invocation_print_note(call, "To open one: tracedb graph %s --call ID", operand);
	return true;
}

static bool print_tree(struct invocation *call, struct trace *trace, struct graph_request *request,
		       struct graph_walk_stats *stats, GError **error)
{
	struct line_layout layout = { 0 };

	request->limit = call->limit;
	if (call->format != FORMAT_TABLE)
		return graph_write_rows(trace, request, invocation_begin_rows(call), stats, error);
	line_layout_add(&layout, trace, false);
	return graph_lines_write(call->out, trace, request, &layout,
				 !option_is_set(call, "no-events"), stats, error);
}

static void print_notes(struct invocation *call, const struct graph_request *request,
			const struct graph_walk_stats *stats)
{
	invocation_end_rows(call);
	if (stats->switch_mismatches)
		invocation_print_note(
			call,
			"warning: some switches were not recorded, so time asleep may be too low");
	if (stats->calls || !call->limit)
		return;
	if (request->functions && !stats->any_function_matches)
		invocation_print_note(
			call,
			"no function that was called matches --function; 'tracedb graph --summary' lists them");
	else
		invocation_print_note(call, "no call passes the filters");
}

static bool run_graph(struct invocation *call, GError **error)
{
	static const struct trace_requirement need = {
		has_calls, "function_graph calls",
		"record with 'trace-cmd record -p function_graph'"
	};
	CLEANUP(session_deinit) struct session session = { call };
	g_auto(GStrv) globs = parse_function_globs(call);
	struct graph_request request = { &call->filter, (const char *const *)globs,
					 .limit = UINT64_MAX,
					 .no_irqs = option_is_set(call, "no-irqs") };
	struct graph_walk_stats stats;
	int64_t slowest = 0;

	if (!check_options(call, error) ||
	    !option_get_integer(call, "call", 1, INT64_MAX, &request.call_id, error) ||
	    !option_get_integer(call, "depth", 1, INT32_MAX, &request.levels, error) ||
	    !option_get_integer(call, "slowest", 1, MAX_SLOWEST, &slowest, error) ||
	    !option_get_duration(call, "min-duration", &request.min_duration, error))
		return false;

	struct trace *trace = session_open_trace(&session, call->operands[0], &need, error);

	if (!trace ||
	    !(slowest ? list_slowest(call, trace, &request, slowest, &stats, error)
	      : option_is_set(call, "summary") ? print_summary(call, trace, &request, &stats, error)
					       : print_tree(call, trace, &request, &stats, error)))
		return false;
	print_notes(call, &request, &stats);
	return true;
}

const struct command graph_command = {
	.name = "graph",
	.usage = "[TRACE]",
	.summary = "show the calls of function_graph as a tree, or add them up",
	.description =
		"Durations are marked as the kernel marks them: + over 10 us, ! over 100 us, # over 1 ms, "
		"* over 10 ms, @ over 100 ms and $ over 1 s. --event chooses the events that are shown among the calls. "
		"Formats other than table give a row for each call.",
	.example = "tracedb graph --function vfs_read --depth 3 --no-irqs\n"
		   "tracedb graph --summary --sort self\n"
		   "tracedb graph --slowest 10 --function 'ext4_*'",
	.options = OPTION_GROUPS(own_options, limit_options, filter_options, span_options,
				 format_options, output_options, symbol_options),
	.max_operands = 1,
	.completion = COMPLETE_TRACE_OR_FILE,
	.paged = true,
	.run = run_graph,
};
