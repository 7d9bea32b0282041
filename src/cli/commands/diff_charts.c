#include "cli/commands/diff_charts.h"

#include "base/cleanup.h"
#include "cli/captions.h"
#include "output/html/diff_plot.h"
#include "output/html/page.h"
#include "output/svg/flame_svg.h"

static const char *const side_prefixes[] = { "A: ", "B: " };

/* The caller frees the result. */
static char *format_title(const struct trace *a, const struct trace *b)
{
	return g_strdup_printf("%s against %s", a->name, b->name);
}

static void append_summary(GString *out, const struct invocation *call,
			   const struct fault_diff *diff)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) problems = g_string_new(NULL);

	fault_diff_append_summary(diff, text);
	caption_append_filters(text, call);

	g_auto(GStrv) paragraphs = g_strsplit(text->str, "\n\n", 0);

	page_begin_section(out, "verdict", "Verdict");
	for (size_t i = 0; paragraphs[i]; i++)
		page_append_paragraph(out, i ? PARAGRAPH_PLAIN : PARAGRAPH_SUMMARY, "%s",
				      paragraphs[i]);
	for (int side = 0; side < 2; side++)
		caption_append_diagnostics(problems, side_prefixes[side], diff->sides[side].trace);
	if (problems->len)
		page_append_paragraph(out, PARAGRAPH_WARNING, "%s", problems->str);
}

bool diff_write_fault_page(const struct invocation *call, const struct fault_diff *diff,
			   GError **error)
{
	if (!option_is_set(call, "html"))
		return true;

	CLEANUP(stream_cleanup)
	struct stream *out = stream_create(option_get_text(call, "html"), error);
	g_autofree char *title = format_title(diff->sides[0].trace, diff->sides[1].trace);

	if (!out)
		return false;
	page_begin(out->text, title, "Page faults: A against B");
	append_summary(out->text, call, diff);
	page_begin_section(out->text, "causes", "Causes");
	diff_plot_causes(out->text, diff);
	page_begin_section(out->text, "faults", "Faults by address and time");
	diff_plot_maps(out->text, diff);
	page_end(out->text);
	out->permissions = call->out->permissions;
	return stream_finish(out, error);
}

static void append_flame(GString *out, const struct invocation *call,
			 const struct profile_diff *diff, struct flame *flame)
{
	g_autofree char *title = format_title(diff->profiles[0]->trace, diff->profiles[1]->trace);
	g_autoptr(GString) remarks = g_string_new(NULL);
	g_autoptr(GString) alerts = g_string_new(NULL);

	for (int side = 0; side < 2; side++) {
		caption_append_profile(remarks, side_prefixes[side], diff->profiles[side]);
		caption_append_diagnostics(alerts, side_prefixes[side],
					   diff->profiles[side]->trace);
		caption_append_no_stacks_warning(alerts, side_prefixes[side], diff->profiles[side]);
	}
	caption_append_filters(remarks, call);
	g_string_append(remarks,
			"A frame's width is the mean of its shares of A and of B. Its colour "
			"is how that share changed: red grew in B, and blue shrank.");
	if (!profile_diff_has_one_unit(diff))
		g_string_append(alerts,
				"A and B measure different things, so only their shares compare.");
	flame_svg_append(
		out, flame,
		&(struct flame_caption){ title, remarks->str, alerts->str, FLAME_FILE_BYTES });
}

bool diff_write_flame(const struct invocation *call, const struct profile_diff *diff,
		      GError **error)
{
	if (!option_is_set(call, "svg"))
		return true;

	CLEANUP(stream_cleanup)
	struct stream *out = stream_create(option_get_text(call, "svg"), error);
	g_autoptr(Flame) flame =
		out ? flame_create(diff->profiles[0], diff->profiles[1], error) : NULL;

	if (!flame)
		return false;
	append_flame(out->text, call, diff, flame);
	out->permissions = call->out->permissions;
	return stream_finish(out, error);
}
