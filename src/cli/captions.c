#include "cli/captions.h"

#include "cli/profile_support.h"
#include "output/terminal.h"

/* `start` is the length of `text` before the caption. */
static void append_options(GString *text, size_t start, const struct invocation *call,
			   const struct cli_option *options)
{
	for (const struct cli_option *option = options; option->name; option++) {
		g_autofree const char **values = option_get_texts(call, option->name);

		for (const char **value = values; *value; value++) {
			g_string_append_printf(text, "%s --%s ",
					       text->len > start ? "" : "Filtered by",
					       option->name);
			terminal_append_text(text, *value);
		}
	}
}

void caption_append_filters(GString *text, const struct invocation *call)
{
	const size_t start = text->len;

	append_options(text, start, call, filter_options);
	append_options(text, start, call, span_options);
	if (text->len > start)
		g_string_append_c(text, '\n');
}

void caption_append_profile(GString *text, const char *side, const struct profile *profile)
{
	g_string_append(text, side);
	if (*side) {
		terminal_append_text(text, profile->trace->name);
		g_string_append(text, ", ");
	}
	profiling_append_summary(text, profile);
	g_string_append_c(text, '\n');
	for (size_t i = 0; i < profile->notes->len; i++) {
		g_string_append_printf(text, "%sNote: ", side);
		terminal_append_text(text, profile->notes->pdata[i]);
		g_string_append_c(text, '\n');
	}
}

void caption_append_diagnostics(GString *text, const char *side, const struct trace *trace)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < trace->diagnostics.list->len; i++) {
		const char *kind =
			g_array_index(trace->diagnostics.list, struct diagnostic, i).name;

		if (!g_hash_table_add(told, (char *)kind))
			continue;
		g_string_append_printf(text, i ? ", " : "%sThe trace has problems: ", side);
		terminal_append_text(text, kind);
	}
	if (trace->diagnostics.list->len)
		g_string_append_c(text, '\n');
}

void caption_append_no_stacks_warning(GString *text, const char *side,
				      const struct profile *profile)
{
	if (profile->source != PROFILE_CALLS && !profile->type->stacks)
		g_string_append_printf(
			text,
			"%sNo stacks were recorded, so callers are unknown; '%s' records them.\n",
			side, profile_format_record_command(profile));
}
