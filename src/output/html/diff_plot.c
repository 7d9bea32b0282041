#include "output/html/diff_plot.h"

#include "base/text.h"
#include "output/html/fault_plot.h"
#include "output/html/page.h"
#include "output/markup.h"

G_STATIC_ASSERT(CAUSE_COUNT <= PLOT_COLOURS);

static bool has_cause(const struct fault_diff *diff, enum fault_cause cause)
{
	return diff->sides[0].by_cause[cause] || diff->sides[1].by_cause[cause];
}

/* Only causes that occur get a colour, so that the most distinguishable colours are used. */
static unsigned int get_cause_colour(const struct fault_diff *diff, enum fault_cause cause)
{
	unsigned int colour = cause != CAUSE_MATCHED;

	for (enum fault_cause earlier = CAUSE_MATCHED + 1; earlier < cause; earlier++)
		colour += has_cause(diff, earlier);
	return colour;
}

static void append_cause(GString *out, const struct fault_diff *diff, enum fault_cause cause,
			 uint64_t max_count)
{
	const unsigned int colour = get_cause_colour(diff, cause);

	g_string_append_printf(out, "<tr><td><i class=\"c%u\"></i> %s</td><td class=\"bars\">",
			       colour, fault_cause_names[cause]);
	for (int side = 0; side < 2; side++) {
		const uint64_t count = diff->sides[side].by_cause[cause];

		g_string_append_printf(out, "<div><b>%c</b>", 'A' + side);
		if (count)
			g_string_append_printf(out,
					       "<i class=\"c%u\" style=\"--share:%.2f%%\"></i>",
					       colour, 100.0 * (double)count / (double)max_count);
		text_append_count(out, count);
		g_string_append(out, "</div>");
	}
	g_string_append(out, "</td>");
	markup_append_element(out, "td", fault_diff_explain(diff, cause));
	g_string_append(out, "</tr>\n");
}

void diff_plot_causes(GString *out, const struct fault_diff *diff)
{
	uint64_t max_count = 0;

	for (enum fault_cause cause = 0; cause < CAUSE_COUNT; cause++) {
		for (int side = 0; side < 2; side++)
			max_count = MAX(max_count, diff->sides[side].by_cause[cause]);
	}
	TEXT_APPEND_COUNTS(out,
			   "<table class=\"causes\"><thead><tr><th>cause</th>"
			   "<th>faults: %u in A, %u in B</th><th>explanation</th></tr></thead>\n",
			   diff->sides[0].total, diff->sides[1].total);
	for (enum fault_cause cause = 0; cause < CAUSE_COUNT; cause++) {
		if (has_cause(diff, cause))
			append_cause(out, diff, cause, max_count);
	}
	g_string_append(out, "</table>\n");
}

/* The causes that a map shows, and the mapping of each side's timestamps to its axis. */
struct diff_plot_range {
	const struct fault_diff *diff;
	uint32_t causes;
	int64_t first[2], last[2];
	double scales[2];
	uint64_t length;
};

static bool is_shown(const struct diff_plot_range *range, const struct diff_fault *item)
{
	return range->causes >> item->cause & 1;
}

/* Converts to A's clock if both sides recorded the same run. */
static int64_t get_fault_time(const struct fault_diff *diff, int side,
			      const struct diff_fault *item)
{
	const int64_t ts = item->fault.ts;

	return side && diff->relation == RUNS_SHARED ? clock_map_convert(&diff->clocks, 1, ts) : ts;
}

static int64_t get_axis_offset(const struct diff_plot_range *range, int side, int64_t ts)
{
	const double offset =
		(double)get_elapsed_time(range->first[side], ts) * range->scales[side];

	return ts > range->first[side] ? (int64_t)CLAMP(offset, 0, 0x1p62) : 0;
}

static bool has_different_clock_units(const struct fault_diff *diff)
{
	return diff->relation != RUNS_SHARED &&
	       diff->sides[0].trace->ticks != diff->sides[1].trace->ticks;
}

static void find_time_bounds(struct diff_plot_range *range, int side)
{
	const struct diff_side *faults = &range->diff->sides[side];

	range->first[side] = INT64_MAX;
	for (size_t i = 0; i < faults->count; i++) {
		if (!is_shown(range, &faults->faults[i]))
			continue;

		const int64_t ts = get_fault_time(range->diff, side, &faults->faults[i]);

		range->first[side] = MIN(range->first[side], ts);
		range->last[side] = MAX(range->last[side], ts);
	}
}

static struct diff_plot_range compute_plot_range(const struct fault_diff *diff, uint32_t causes)
{
	struct diff_plot_range range = { .diff = diff, .causes = causes, .scales = { 1, 1 } };

	find_time_bounds(&range, 0);
	find_time_bounds(&range, 1);
	if (diff->relation == RUNS_SHARED)
		range.first[0] = range.first[1] = MIN(range.first[0], range.first[1]);

	const int64_t a = get_axis_offset(&range, 0, range.last[0]),
		      b = get_axis_offset(&range, 1, range.last[1]);
	const bool scaled = has_different_clock_units(diff) && a && b;

	if (scaled)
		range.scales[1] = (double)a / (double)b;
	range.length = (uint64_t)(scaled ? a : MAX(a, b));
	return range;
}

static bool has_inferred_regions(const struct diff_side *side)
{
	for (size_t i = 0; i < side->count; i++) {
		if (side->faults[i].region_inferred)
			return true;
	}
	return false;
}

static void append_map_description(GString *out, const struct fault_diff *diff)
{
	g_autoptr(GString) text = g_string_new("A's faults are squares, and B's are dots. ");

	g_string_append(
		text,
		diff->relation == RUNS_SHARED
			? "A fault recorded in both is a dot in a square. Time is relative to the map's first fault."
			: "These are separate runs, so each has its own addresses, and its times are relative to its first fault.");
	if (has_different_clock_units(diff))
		g_string_append(text, " The clocks' units differ, so B is scaled to A's duration.");
	for (int side = 0; side < 2; side++) {
		if (has_inferred_regions(&diff->sides[side]))
			g_string_append_printf(text, " The names of %c's regions are inferred.",
					       'A' + side);
	}
	page_append_paragraph(out, PARAGRAPH_PLAIN, "%s", text->str);
	for (int side = 0; side < 2; side++) {
		if (diff->sides[side].method->sampled)
			page_append_paragraph(
				out, PARAGRAPH_WARNING,
				"%c was sampled: its bars are estimates, and the map counts "
				"only its samples.",
				'A' + side);
	}
}

/* Returns the number of faults without an address. */
static uint64_t add_side_faults(struct address_map *map, const struct diff_plot_range *range,
				int side)
{
	const struct diff_side *faults = &range->diff->sides[side];
	uint64_t no_address_count = 0;

	for (size_t i = 0; i < faults->count; i++) {
		const struct diff_fault *item = &faults->faults[i];

		if (!is_shown(range, item))
			continue;
		if (item->fault.has_address)
			address_map_add(map,
					get_axis_offset(range, side,
							get_fault_time(range->diff, side, item)),
					item->fault.address, 2 * item->cause + side,
					item->fault.region);
		no_address_count += !item->fault.has_address;
	}
	return no_address_count;
}

static void append_map(GString *out, const struct diff_plot_range *range)
{
	const struct fault_diff *diff = range->diff;
	g_autoptr(AddressMap) map = address_map_create(
		time_axis_from_range(0, range->length, diff->sides[0].trace->ticks));
	const uint64_t no_address_count =
		add_side_faults(map, range, 0) + add_side_faults(map, range, 1);
	g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
	struct plot_series series[2 * CAUSE_COUNT];

	for (int i = 0; i < 2 * CAUSE_COUNT; i++) {
		g_ptr_array_add(labels,
				g_strdup_printf("%c: %s", 'A' + i % 2, fault_cause_names[i / 2]));
		series[i] = (struct plot_series){ labels->pdata[i], get_cause_colour(diff, i / 2),
						  i % 2 == 0 };
	}
	fault_plot_append(out, map, no_address_count, series, G_N_ELEMENTS(series));
}

void diff_plot_maps(GString *out, const struct fault_diff *diff)
{
	const struct diff_plot_range all = compute_plot_range(diff, UINT32_MAX);
	const struct diff_plot_range compared =
		compute_plot_range(diff, CAUSES_OF_THE_PROGRAM | 1U << CAUSE_TRACER);

	append_map_description(out, diff);
	append_map(out, &all);
	if (compared.length && compared.length < all.length / 2) {
		markup_append_element(
			out, "h3",
			"Detail: the compared processes, in the time range of both recordings");
		append_map(out, &compared);
	}
}
