/* tracedb export */
#include "cli/commands/export_formats.h"

#include "analysis/timeline/tracks.h"
#include "cli/captions.h"
#include "output/export/folded.h"
#include "output/svg/flame_svg.h"

struct export_format {
	const char *suffix; /* of an output file that implies it */
	bool of_any_trace;  /* it does not need a profile */
	bool (*write)(struct invocation *call, struct trace *trace, GError **error);
};

struct profile *export_load_profile(struct invocation *call, struct trace *trace, GError **error)
{
	struct profile_request request;

	if (!profiling_parse_request(call, &request, error))
		return NULL;
	if (!request.split && !option_is_set(call, "no-split"))
		request.split = SPLIT_COMM;
	return profiling_load(call, trace, &request, error);
}

static bool export_folded(struct invocation *call, struct trace *trace, GError **error)
{
	g_autoptr(Profile) profile = export_load_profile(call, trace, error);

	if (!profile || !folded_write(call->out, profile, option_is_set(call, "annotate"), error))
		return false;
	profiling_warn_truncated_stacks(call, profile);
	return true;
}

static bool export_svg(struct invocation *call, struct trace *trace, GError **error)
{
	g_autoptr(Profile) profile = export_load_profile(call, trace, error);
	g_autoptr(Flame) flame = profile ? flame_create(profile, NULL, error) : NULL;
	g_autoptr(GString) remarks = g_string_new(NULL);
	g_autoptr(GString) alerts = g_string_new(NULL);

	if (!flame)
		return false;
	caption_append_profile(remarks, "", profile);
	caption_append_filters(remarks, call);
	caption_append_diagnostics(alerts, "", trace);
	caption_append_no_stacks_warning(alerts, "", profile);
	flame_svg_append(call->out->text, flame,
			 &(struct flame_caption){ trace->name, remarks->str, alerts->str,
						  FLAME_FILE_BYTES });
	profiling_warn_truncated_stacks(call, profile);
	return true;
}

/* The format names and the table of formats have the same order. */
static const char *const format_names[] = { "folded", "svg", "html", "chrome", NULL };
static const struct export_format formats[] = {
	{ ".folded", .write = export_folded },
	{ ".svg", .write = export_svg },
	{ ".html", .of_any_trace = true, .write = export_html },
	{ ".json", .of_any_trace = true, .write = export_chrome },
};

G_STATIC_ASSERT(G_N_ELEMENTS(formats) + 1 == G_N_ELEMENTS(format_names));

static const struct cli_option own_options[] = {
	{ "to", "FORMAT", "the output format; by default, from the suffix of -o's file",
	  .choices = format_names },
	{ "annotate", NULL, "in folded stacks, mark kernel frames _[k] and inlined ones _[i]" },
	{ "tracks", "PARTS", "the tracks of a chrome trace; all by default",
	  .choices = track_part_names, .list = true },
	{ "no-split", NULL, "do not begin each stack with its command" },
	{ 0 },
};

static const struct export_format *choose_format(const struct invocation *call, GError **error)
{
	if (option_is_set(call, "to"))
		return &formats[option_get_choice(call, "to")];
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (g_str_has_suffix(option_get_text(call, "output") ?: "", formats[i].suffix))
			return &formats[i];
	}

	g_autofree char *names = g_strjoinv(", ", (char **)format_names);

	fail_with_code(error, ERROR_USAGE, "choose a format with --to: %s", names);
	return NULL;
}

static bool check_options(const struct invocation *call, const struct export_format *format,
			  GError **error)
{
	if (option_is_set(call, "annotate") && format->write != export_folded)
		return fail_with_code(error, ERROR_USAGE, "--annotate is for --to folded");
	if (option_is_set(call, "tracks") && format->write != export_chrome)
		return fail_with_code(error, ERROR_USAGE, "--tracks is for --to chrome");
	if (format->write == export_chrome && !export_chrome_check(call, error))
		return false;
	return options_check_exclusive(call, "split", "no-split", error);
}

static bool run_export(struct invocation *call, GError **error)
{
	CLEANUP(session_deinit) struct session session = { call };
	const struct export_format *format = choose_format(call, error);
	struct profile_request request;

	if (!format || !check_options(call, format, error) ||
	    !profiling_parse_request(call, &request, error))
		return false;

	const bool any = format->of_any_trace && request.source == PROFILE_BEST;
	struct trace *trace =
		session_open_trace(&session, call->operands[0],
				   any ? NULL : profiling_get_requirement(&request), error);

	return trace && format->write(call, trace, error);
}

const struct command export_command = {
	.name = "export",
	.usage = "[TRACE] --to FORMAT",
	.summary = "write a flame graph, a page, or a file for another tool",
	.description =
		"svg is a flame graph with zoom and search, and html a page to attach to a bug "
		"report. Each is one file that works offline. folded is a line for each "
		"stack, for flamegraph.pl and speedscope. chrome is a timeline for Perfetto's UI.",
	.example = "tracedb export perf.data -o flame.svg\n"
		   "tracedb export --to html -o report.html\n"
		   "tracedb export --to chrome --time +1s,+2s -o trace.json\n"
		   "tracedb export --to folded --off-cpu --comm nginx",
	.options = OPTION_GROUPS(own_options, profile_options, split_options, filter_options,
				 span_options, output_options, symbol_options),
	.max_operands = 1,
	.completion = COMPLETE_TRACE_OR_FILE,
	.run = run_export,
};
