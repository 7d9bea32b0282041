/* A scatter plot of several series, with a legend that toggles each one. */
#include "base/text.h"
#include "output/markup.h"
#include "output/svg/plot_frame.h"

#include <math.h>

/* Returns whether this dot would hide one with a higher count in the same cell. */
static bool is_minor_dot(const struct grid *grid, const struct plot_series *series, size_t index)
{
	const struct grid_cell *cell = grid_get_cell(grid, index);

	for (int step = -1; step <= 1; step += 2) {
		for (size_t i = index + step; i < grid->cells->len; i += step) {
			const struct grid_cell *other = grid_get_cell(grid, i);

			if (other->row != cell->row || other->column != cell->column)
				break;
			if (!series[other->series].hollow &&
			    other->count + (step < 0) > cell->count)
				return true;
		}
	}
	return false;
}

/* A dot is a zero-length line with round caps. */
static void append_layer(const struct plot *plot, const struct plot_series *all, size_t index,
			 bool minor)
{
	const struct plot_series *series = &all[index];

	g_string_append_printf(plot->out, "<path class=\"%s c%u\" data-series=\"%zu\" d=\"",
			       series->hollow ? "hollow"
			       : minor	      ? "dot minor"
					      : "dot",
			       series->colour, index);
	for (size_t i = 0; i < plot->grid->cells->len; i++) {
		const struct grid_cell *cell = grid_get_cell(plot->grid, i);

		if (cell->series != index ||
		    minor != (!series->hollow && is_minor_dot(plot->grid, all, i)))
			continue;

		const double *edge = &plot->edges[2 * (size_t)cell->row];
		const long x = lround(plot_get_x(plot, cell->column + 0.5));
		const long y = lround((edge[0] + edge[1]) / 2);

		if (series->hollow)
			g_string_append_printf(plot->out, "M%ld %ldh8v8h-8z", x - 4, y - 4);
		else
			g_string_append_printf(plot->out, "M%ld %ldh0", x, y);
	}
	g_string_append(plot->out, "\"/>\n");
}

static void append_legend_item(GString *out, const struct plot_series *series, size_t index,
			       uint64_t total)
{
	g_string_append_printf(
		out,
		"<label><input type=\"checkbox\" value=\"%zu\" checked><i class=\"%s c%u\"></i> ",
		index, series->hollow ? "hollow" : "dot", series->colour);
	markup_append(out, series->label);
	TEXT_APPEND_COUNTS(out, " <b>%u</b></label>", total);
}

static int compare_totals(const void *a, const void *b, void *totals)
{
	const uint64_t left = ((uint64_t *)totals)[*(const size_t *)a];
	const uint64_t right = ((uint64_t *)totals)[*(const size_t *)b];

	return (left < right) - (left > right);
}

void plot_append_scatter(GString *out, const struct grid *grid, const struct plot_series *series,
			 size_t count)
{
	struct plot plot = { out, grid, { .min_height = 32, .pitch = 3, .padding = 5, .gap = 4 } };
	g_autofree uint64_t *totals = g_new0(uint64_t, count);
	g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(size_t));

	for (size_t i = 0; i < grid->cells->len; i++)
		totals[grid_get_cell(grid, i)->series] += grid_get_cell(grid, i)->count;
	for (size_t i = 0; i < count; i++) {
		if (totals[i])
			g_array_append_val(order, i);
	}

	/* Series with low totals are drawn last, so that they stay visible. */
	g_array_sort_with_data(order, compare_totals, totals);
	plot_begin(&plot, "Page faults by address and time");
	for (int minor = 0; minor < 2; minor++) {
		for (size_t i = 0; i < order->len; i++)
			append_layer(&plot, series, g_array_index(order, size_t, i), minor);
	}
	plot_end(&plot, series, count);
	for (size_t i = 0; i < count; i++) {
		if (totals[i])
			append_legend_item(out, &series[i], i, totals[i]);
	}
	g_string_append(out, PLOT_LEGEND_END);
}
