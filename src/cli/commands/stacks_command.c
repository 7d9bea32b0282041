/* tracedb stacks */
#include "analysis/profile/call_tree_rows.h"
#include "analysis/profile/health.h"
#include "base/suggestion.h"
#include "cli/profile_support.h"
#include "output/terminal.h"

#define DEFAULT_THRESHOLD 0.5
#define MAX_TRUNCATION_POINTS 5
#define PARAGRAPH_WIDTH 96

static const struct cli_option own_options[] = {
	{ "callers", "SYMBOL", "show who calls the functions that match this glob" },
	{ "callees", "SYMBOL", "show what the functions that match this glob call" },
	{ "threshold", "PERCENT", "omit branches below this share; 0.5 by default" },
	{ "health", NULL, "show how stacks end, where they are truncated, and the remedy" },
	{ "breaks", NULL, "list every function at which stacks are truncated" },
	{ 0 },
};

static bool fail_without_focus(struct profile *profile, const char *focus, GError **error)
{
	struct suggestion suggestion = { .typed = focus };
	const GPtrArray *frames = stack_view_get_frames(profile->view);
	g_autoptr(GHashTable) offered = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < frames->len; i++) {
		const char *symbol = ((const struct display_frame *)frames->pdata[i])->frame.symbol;

		if (symbol && g_hash_table_add(offered, (void *)symbol))
			suggestion_add_candidate(&suggestion, symbol);
	}
	return fail(error, "no stack of %s has a function that matches '%s'%s", profile->event,
		    focus, suggestion_format(&suggestion));
}

/* The default threshold is relative to the focus function's weight, however small that is. */
static bool show_tree(struct invocation *call, struct profile *profile, GError **error)
{
	struct call_tree_options options = {
		.min_percent = DEFAULT_THRESHOLD,
		.relative_to_focus = !option_is_set(call, "threshold"),
		.inverted = option_is_set(call, "callers"),
		.focus = option_get_text(call, "callers") ?: option_get_text(call, "callees"),
	};

	if (!option_get_real(call, "threshold", 0, 100, &options.min_percent, error))
		return false;

	g_autoptr(GArray) tree = call_tree_build(profile, &options, error);

	if (!tree)
		return false;
	if (options.focus && profile->count && !call_tree_get_node(tree, 0)->samples)
		return fail_without_focus(profile, options.focus, error);
	profiling_print_heading(call, profile);
	if (!(call->format == FORMAT_TABLE ? call_tree_write_indented_rows : call_tree_write_rows)(
		    profile, tree, invocation_begin_rows(call), error))
		return false;
	profiling_warn_truncated_stacks(call, profile);
	if (profile->count && tree->len == 1)
		invocation_print_note(call, "no branch has %g%%; lower --threshold",
				      options.min_percent);
	return true;
}

static void append_paragraph(GString *text, const char *words, size_t terminal)
{
	const size_t width = MIN(terminal ?: PARAGRAPH_WIDTH, PARAGRAPH_WIDTH);
	g_auto(GStrv) list = g_strsplit(words, " ", -1);
	size_t used = 0;

	for (char **word = list; *word; word++) {
		if (used && used + 1 + strlen(*word) > width) {
			g_string_append_c(text, '\n');
			used = 0;
		}
		text_append_spaces(text, used ? 1 : 2);
		used += (used ? 1 : 2) + terminal_append_text(text, *word);
	}
	g_string_append_c(text, '\n');
}

static void print_ending_details(struct stream *out, const struct ending_health *health)
{
	g_string_append_printf(out->text, "\n%s:\n", health->name ?: "no stack");
	append_paragraph(out->text, health->remedy, out->width);
	for (size_t i = 0; i < MIN(health->truncation_points->len, MAX_TRUNCATION_POINTS); i++) {
		const struct truncation_point *point =
			&g_array_index(health->truncation_points, struct truncation_point, i);
		g_autofree char *place = truncation_point_format(point);

		g_string_append_printf(out->text, "  %8" G_GUINT64_FORMAT " cut at ",
				       point->samples);
		terminal_append_text(out->text, place);
		g_string_append_c(out->text, '\n');
	}
	if (health->truncation_points->len > MAX_TRUNCATION_POINTS)
		g_string_append_printf(out->text, "  %8s and at %u more; --breaks lists them\n", "",
				       health->truncation_points->len - MAX_TRUNCATION_POINTS);
}

static bool follows_frame_pointers(const struct stored_type *type)
{
	const struct sampling *how = &type->sampling;

	return how->user_callchain && !how->user_stack_size && !how->lbr_call_stack;
}

static bool show_health(struct invocation *call, struct profile *profile, GError **error)
{
	g_autoptr(GPtrArray) endings = health_check(profile, error);
	const bool is_table = call->format == FORMAT_TABLE;

	if (!endings)
		return false;
	profiling_print_heading(call, profile);
	if (option_is_set(call, "breaks"))
		return health_write_truncation_rows(profile, endings, invocation_begin_rows(call),
						    error);
	if (!health_write_rows(endings, !is_table, invocation_begin_rows(call), error))
		return false;
	invocation_end_rows(call);
	for (size_t i = 0; is_table && i < endings->len; i++) {
		if (((const struct ending_health *)endings->pdata[i])->remedy)
			print_ending_details(call->out, endings->pdata[i]);
	}
	if (is_table && follows_frame_pointers(profile->type))
		append_paragraph(
			g_string_append(call->out->text, "\nin any stack:\n"),
			"A function that has set up no frame, as is usual for a small leaf, hides its caller from the chain of frame pointers. '--call-graph dwarf' shows it.",
			call->out->width);
	return true;
}

static bool run_stacks(struct invocation *call, GError **error)
{
	CLEANUP(session_deinit) struct session session = { call };
	const bool health = option_is_set(call, "health") || option_is_set(call, "breaks");
	struct profile_request request;

	if (!options_check_exclusive(call, "callers", "callees", error))
		return false;
	if (health && (option_is_set(call, "callers") || option_is_set(call, "callees") ||
		       option_is_set(call, "threshold") || option_is_set(call, "split")))
		return fail_with_code(
			error, ERROR_USAGE,
			"--health and --breaks show no tree, so they take no --callers, "
			"--callees, --threshold or --split");
	if (!profiling_parse_request(call, &request, error))
		return false;

	g_autoptr(Profile) profile = profiling_open(&session, call->operands[0], &request, error);

	return profile && (health ? show_health : show_tree)(call, profile, error);
}

const struct command stacks_command = {
	.name = "stacks",
	.usage = "[TRACE]",
	.summary =
		"show the call tree, a function's callers or callees, or why stacks are truncated",
	.description =
		"A line without a branch mark continues the one above it. [k] marks the "
		"kernel. Stacks that do not reach their root are placed under " TRUNCATED_ROOT_NAME
		".",
	.example = "tracedb stacks perf.data\n"
		   "tracedb stacks --callers asm_exc_page_fault\n"
		   "tracedb stacks --off-cpu --split comm\n"
		   "tracedb stacks --health",
	.options = OPTION_GROUPS(own_options, split_options, profile_options, filter_options,
				 span_options, format_options, output_options, symbol_options),
	.max_operands = 1,
	.completion = COMPLETE_TRACE_OR_FILE,
	.paged = true,
	.run = run_stacks,
};
