/* tracedb export --to html: a self-contained report page. Sections without data are omitted. */
#include "analysis/profile/health.h"
#include "analysis/profile/report.h"
#include "analysis/trace_info.h"
#include "cli/captions.h"
#include "cli/commands/export_formats.h"
#include "output/html/fault_plot.h"
#include "output/html/page.h"
#include "output/markup.h"
#include "output/svg/flame_svg.h"

#define MAX_PAGE_BYTES 9500000
#define MAX_FLAME_BYTES 6000000
#define MIN_FLAME_BYTES 500000
#define MAX_EVENT_TYPES 12
#define MAX_DIAGNOSTICS 50
#define MAX_FUNCTIONS 25
#define MAX_TRUNCATION_POINTS 10

static void append_properties(GString *out, const struct trace *trace)
{
	g_autoptr(GArray) facts = info_get_properties(trace);

	g_string_append(out, "<dl>\n");
	for (size_t i = 0; i < facts->len; i++) {
		const struct trace_property *fact = &g_array_index(facts, struct trace_property, i);

		markup_append_element(out, "dt", fact->name);
		g_string_append(out, "<dd>");
		page_append_value(out, &fact->value, fact->unit);
		g_string_append(out, "</dd>\n");
	}
	g_string_append(out, "</dl>\n");
}

static bool append_event_types(GString *out, const struct trace *trace, GError **error)
{
	CLEANUP(page_table_deinit) struct page_table table;

	return info_write_event_types(trace, page_table_init(&table, out, MAX_EVENT_TYPES), error);
}

static void append_diagnostics(GString *out, const GArray *problems)
{
	g_autoptr(GString) lines = g_string_new(NULL);

	for (size_t i = 0; i < MIN(problems->len, MAX_DIAGNOSTICS); i++) {
		importing_append_diagnostic(lines, &g_array_index(problems, struct diagnostic, i));
		g_string_append_c(lines, '\n');
	}
	if (problems->len > MAX_DIAGNOSTICS)
		g_string_append_printf(lines, "and %u more", problems->len - MAX_DIAGNOSTICS);
	markup_append_element(out, "h3", "Problems");
	if (problems->len)
		page_append_paragraph(out, PARAGRAPH_WARNING, "%s", lines->str);
	else
		page_append_paragraph(out, PARAGRAPH_PLAIN, "None.");
}

static bool append_summary(struct invocation *call, const struct trace *trace, GError **error)
{
	GString *out = call->out->text;
	g_autoptr(GString) filters = g_string_new(NULL);

	page_begin_section(out, "summary", "Summary");
	g_string_append(out, "<div class=\"columns\">");
	append_properties(out, trace);
	g_string_append(out, "<div>");
	if (!append_event_types(out, trace, error))
		return false;
	append_diagnostics(out, trace->diagnostics.list);
	g_string_append(out, "</div></div>\n");
	caption_append_filters(filters, call);
	if (filters->len)
		page_append_paragraph(out, PARAGRAPH_SUMMARY, "%sThat applies to all that follows.",
				      filters->str);
	return true;
}

static void append_activity_notes(GString *out, const struct activity *activity)
{
	g_autoptr(GString) idle = g_string_new(NULL);

	text_append_count(idle, activity->idle);
	if (activity->by_command->rows->len && !activity->by_cpu->rows->len)
		page_append_paragraph(
			out, PARAGRAPH_NOTE,
			"CPUs were not recorded; 'perf record --sample-cpu' records them.");
	if (activity->cpus_per_row > 1)
		page_append_paragraph(out, PARAGRAPH_NOTE, "Each row merges %u CPUs.",
				      activity->cpus_per_row);
	if (activity->idle)
		page_append_paragraph(out, PARAGRAPH_NOTE,
				      "Samples of the idle task are excluded: %s.", idle->str);
}

static bool append_activity(struct invocation *call, struct trace *trace, GError **error)
{
	const char *noun = !trace_count_rows(trace, ROLE_CALL)	 ? "events"
			   : trace_count_rows(trace, ROLE_EVENT) ? "events and calls"
								 : "calls";
	GString *out = call->out->text;
	CLEANUP(activity_deinit) struct activity activity;

	if (!activity_init(&activity, trace, &call->filter, error))
		return false;
	page_begin_section(out, "activity", "Activity");
	if (activity.by_cpu->rows->len) {
		markup_append_element(out, "h3", "By CPU");
		plot_append_heat(out, activity.by_cpu, noun);
	}
	if (activity.by_command->rows->len) {
		markup_append_element(out, "h3", "By command");
		plot_append_heat(out, activity.by_command, noun);
	} else {
		page_append_paragraph(out, PARAGRAPH_NOTE, "There are no %s with a time%s.", noun,
				      filter_is_empty(&call->filter) ? ""
								     : " that pass the filters");
	}
	append_activity_notes(out, &activity);
	return true;
}

static bool append_flame(struct invocation *call, struct profile *profile, size_t max_bytes,
			 GError **error)
{
	GString *out = call->out->text;
	g_autoptr(Flame) flame = flame_create(profile, NULL, error);
	g_autoptr(GString) remarks = g_string_new(NULL);
	g_autoptr(GString) alerts = g_string_new(NULL);

	if (!flame)
		return false;
	caption_append_profile(remarks, "", profile);
	caption_append_no_stacks_warning(alerts, "", profile);
	page_begin_section(out, "flame", "Flame graph");
	g_string_append(out, "<div class=\"scroller\">");
	flame_svg_append(out, flame,
			 &(struct flame_caption){ NULL, remarks->str, alerts->str, max_bytes });
	g_string_append(out, "</div>\n");
	return true;
}

static bool append_functions(GString *out, struct profile *profile, GError **error)
{
	const struct report_keys keys = { { KEY_SYMBOL, KEY_DSO }, 2 };
	const struct column columns[] = { { "self", UNIT_PERCENT },
					  { "children", UNIT_PERCENT },
					  { profile->noun },
					  { "symbol" },
					  { "dso" } };
	g_autoptr(GPtrArray) rows = report_build_rows(profile, &keys, error);
	CLEANUP(page_table_deinit) struct page_table table;
	struct row_sink *sink = page_table_init(&table, out, MAX_FUNCTIONS);
	bool fine = rows && sink->begin(sink, columns, G_N_ELEMENTS(columns), error);

	page_begin_section(out, "functions", "Top functions");
	for (size_t i = 0; fine && i < rows->len; i++) {
		const struct report_row *row = rows->pdata[i];
		const struct value values[] = {
			value_real(profile_get_percent(profile, row->self)),
			value_real(profile_get_percent(profile, row->children)),
			value_integer((int64_t)row->samples),
			row->keys[0].type == VALUE_NULL ? value_text("[unknown]") : row->keys[0],
			row->keys[1],
		};

		fine = sink->row(sink, values, error);
	}
	return fine;
}

static bool append_endings(GString *out, const GPtrArray *endings, GError **error)
{
	CLEANUP(page_table_deinit) struct page_table table;

	return health_write_rows(endings, false, page_table_init(&table, out, endings->len), error);
}

static bool append_truncation_points(GString *out, const struct profile *profile,
				     const GPtrArray *endings, GError **error)
{
	CLEANUP(page_table_deinit) struct page_table table;

	return health_write_truncation_rows(
		profile, endings, page_table_init(&table, out, MAX_TRUNCATION_POINTS), error);
}

static bool append_health(GString *out, struct profile *profile, GError **error)
{
	if (profile->source == PROFILE_CALLS || !profile->type->stacks)
		return true;

	g_autoptr(GPtrArray) endings = health_check(profile, error);

	page_begin_section(out, "health", "Stack health");
	if (!endings || !append_endings(out, endings, error))
		return false;
	for (size_t i = 0; i < endings->len; i++) {
		const struct ending_health *ending = endings->pdata[i];

		if (ending->remedy)
			page_append_paragraph(out, PARAGRAPH_WARNING, "%s: %s",
					      ending->name ?: "no stack", ending->remedy);
	}
	if (profile->truncated_weight)
		markup_append_element(out, "h3", "Where stacks break");
	return append_truncation_points(out, profile, endings, error);
}

/* The flame graph gets the bytes that the other sections leave, so those are generated first. */
static bool append_analyses(struct invocation *call, struct trace *trace, GError **error)
{
	const bool fits = profile_is_available(trace, PROFILE_BEST);
	g_autoptr(Profile) profile = fits ? export_load_profile(call, trace, error) : NULL;
	const bool weighed = profile && profile->weight;
	g_autoptr(GString) tail = g_string_new(NULL);
	GString *out = call->out->text;

	if (fits && !profile)
		return false;
	if (weighed &&
	    !(append_functions(tail, profile, error) && append_health(tail, profile, error)))
		return false;
	if (!fault_plot_append_section(tail, trace, &call->filter, error))
		return false;
	if (!append_summary(call, trace, error) || !append_activity(call, trace, error))
		return false;

	const ssize_t available_bytes = MAX_PAGE_BYTES - (ssize_t)(out->len + tail->len);

	if (weighed &&
	    !append_flame(call, profile, CLAMP(available_bytes, MIN_FLAME_BYTES, MAX_FLAME_BYTES),
			  error))
		return false;
	g_string_append(out, tail->str);
	return true;
}

bool export_html(struct invocation *call, struct trace *trace, GError **error)
{
	g_autoptr(GString) contents = g_string_new(NULL);

	importing_append_contents(contents, trace);
	page_begin(call->out->text, trace->name, contents->str);
	if (!append_analyses(call, trace, error))
		return false;
	page_end(call->out->text);
	return true;
}
