/* Activity as rows of shaded cells. */
#include "base/text.h"
#include "output/svg/plot_frame.h"

#include <math.h>

#define HEAT_LEVELS 8

/* Returns 1 to HEAT_LEVELS on a square-root scale, so that low counts are visible; 0 for a loss. */
static int get_heat_level(const struct grid_cell *cell, uint64_t peak)
{
	if (cell->series == ACTIVITY_LOST)
		return 0;
	return (int)ceil(HEAT_LEVELS * sqrt((double)cell->count / (double)peak));
}

/* Lost events are drawn as a strip at the bottom of their row. */
static void append_heat_level(const struct plot *plot, int level, uint64_t peak)
{
	g_string_append_printf(plot->out, "<path class=\"heat h%d\" d=\"", level);
	for (size_t i = 0; i < plot->grid->cells->len; i++) {
		const struct grid_cell *cell = grid_get_cell(plot->grid, i);
		const double *edge = &plot->edges[2 * (size_t)cell->row];
		const double top = level ? edge[0] : edge[1] - (edge[1] - edge[0]) * 0.4;

		if (get_heat_level(cell, peak) == level)
			g_string_append_printf(plot->out, "M%.5g %.5gH%.5gV%.5gH%.5gz",
					       plot_get_x(plot, cell->column), top,
					       plot_get_x(plot, cell->column + 1), edge[1],
					       plot_get_x(plot, cell->column));
	}
	g_string_append(plot->out, "\"/>\n");
}

static void append_heat_legend(const struct plot *plot, const char *noun, uint64_t peak, bool gaps)
{
	g_string_append(plot->out, "<span class=\"ramp\">");
	for (int level = 1; level <= HEAT_LEVELS; level++)
		g_string_append_printf(plot->out, "<i class=\"h%d\"></i>", level);
	TEXT_APPEND_COUNTS(plot->out, " up to %u", peak);
	g_string_append_printf(plot->out, " %s in ", noun);
	plot_append_span(plot->out, &plot->grid->axis, plot->grid->axis.step);
	g_string_append(plot->out, "</span>");
	if (gaps)
		g_string_append(plot->out, "<span><i class=\"h0\"></i> events were lost</span>");
}

void plot_append_heat(GString *out, const struct grid *grid, const char *noun)
{
	const int height = grid->rows->len > 32 ? 4 : grid->rows->len > 16 ? 13 : 18;
	struct plot plot = { out, grid, { .min_height = height, .gap = height > 4 ? 2 : 0 } };
	const struct plot_series series[] = {
		[ACTIVITY_EVENTS] = { noun }, [ACTIVITY_LOST] = { "gaps of lost events" }
	};
	uint64_t peak = 0;
	bool gaps = false;

	for (size_t i = 0; i < grid->cells->len; i++) {
		if (grid_get_cell(grid, i)->series == ACTIVITY_LOST)
			gaps = true;
		else
			peak = MAX(peak, grid_get_cell(grid, i)->count);
	}
	plot_begin(&plot, "Activity over time");
	for (int level = HEAT_LEVELS; level >= 0; level--)
		append_heat_level(&plot, level, peak);
	plot_end(&plot, series, G_N_ELEMENTS(series));
	append_heat_legend(&plot, noun, peak, gaps);
	g_string_append(out, PLOT_LEGEND_END);
}
