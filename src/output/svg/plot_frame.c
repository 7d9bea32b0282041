#include "output/svg/plot_frame.h"

#include "base/text.h"
#include "output/markup.h"
#include "output/terminal.h"

/* In SVG user units, which the page scales to its width. */
#define LABEL_WIDTH 170
#define AREA_WIDTH 960
#define MARGIN 20
#define AXIS_HEIGHT 24
#define LINE_HEIGHT 13
#define LABEL_CELLS 24

#define MAX_TICKS 10

void plot_append_span(GString *out, const struct time_axis *axis, uint64_t span)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)span;
	size_t unit = 0;

	if (!span) {
		g_string_append_c(out, '0');
		return;
	}
	if (axis->ticks) {
		TEXT_APPEND_COUNTS(out, "%u ticks", span);
		return;
	}
	for (; value >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
		value /= 1000;
	g_string_append_printf(out, "%.13g %s", value, units[unit]);
}

double plot_get_x(const struct plot *plot, double column)
{
	return LABEL_WIDTH + column * AREA_WIDTH / plot->grid->axis.columns;
}

static int get_band_height(const struct plot *plot, const struct grid_band *band)
{
	return MAX(plot->style.min_height,
		   (int)band->rows * plot->style.pitch + 2 * plot->style.padding);
}

static void append_label(GString *out, const char *class, int y, const char *label)
{
	g_autoptr(GString) escaped = g_string_new(NULL);
	g_autoptr(GString) truncated = g_string_new(NULL);
	const size_t width = terminal_append_text(escaped, label);

	terminal_append_truncated(truncated, escaped->str, escaped->len, width, LABEL_CELLS);
	g_string_append_printf(out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class, LABEL_WIDTH - 8,
			       y);
	markup_append(out, truncated->str);
	g_string_append(out, "</text>");
}

static void append_band(const struct plot *plot, const struct grid_band *band, int top,
			bool show_label)
{
	const int height = get_band_height(plot, band), middle = top + height / 2 + 4;

	g_string_append_printf(
		plot->out, "<rect class=\"band\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>",
		LABEL_WIDTH, top, AREA_WIDTH, height);
	if (show_label)
		append_label(plot->out, "label", middle - (band->detail ? LINE_HEIGHT / 2 : 0),
			     band->label);
	if (show_label && band->detail)
		append_label(plot->out, "label detail", middle + LINE_HEIGHT / 2 + 1, band->detail);
	g_string_append_c(plot->out, '\n');
}

/*
 * Draws the bands and stores their rows' edges. If bands are thin, only every fourth is labelled.
 */
static void append_bands(struct plot *plot)
{
	const uint32_t label_interval = plot->style.min_height < LINE_HEIGHT ? 4 : 1;
	double *edge = plot->edges;
	int top = MARGIN / 4;

	for (uint32_t i = 0; i < plot->grid->bands->len; i++) {
		const struct grid_band *band =
			&g_array_index(plot->grid->bands, struct grid_band, i);
		const int height = get_band_height(plot, band);
		const double pitch = (double)(height - 2 * plot->style.padding) / band->rows;

		append_band(plot, band, top, i % label_interval == 0);
		for (uint32_t row = 0; row < band->rows; row++) {
			*edge++ = top + plot->style.padding + row * pitch;
			*edge++ = top + plot->style.padding + (row + 1) * pitch;
		}
		top += height + plot->style.gap;
	}
}

static void append_axis(const struct plot *plot)
{
	const struct time_axis *axis = &plot->grid->axis;
	const uint64_t span = axis->step * axis->columns, step = choose_round_step(span, MAX_TICKS);

	for (uint64_t offset = (step - axis->from % step) % step; offset <= span; offset += step) {
		const double x = plot_get_x(plot, (double)offset / (double)axis->step);

		g_string_append_printf(plot->out,
				       "<path class=\"tick\" d=\"M%.1f %dv5\"/>"
				       "<text class=\"time\" x=\"%.1f\" y=\"%d\">+",
				       x, plot->height, x, plot->height + 17);
		plot_append_span(plot->out, axis, axis->from + offset);
		g_string_append(plot->out, "</text>\n");
		if (span - offset < step)
			break;
	}
}

void plot_begin(struct plot *plot, const char *description)
{
	plot->edges = g_new0(double, 2 * (size_t)plot->grid->rows->len);
	plot->height = MARGIN / 4;
	for (uint32_t i = 0; i < plot->grid->bands->len; i++)
		plot->height += get_band_height(plot, &g_array_index(plot->grid->bands,
								     struct grid_band, i)) +
				plot->style.gap;
	g_string_append_printf(
		plot->out,
		"<figure class=\"plot\"><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
		LABEL_WIDTH + AREA_WIDTH + MARGIN * 2, plot->height + AXIS_HEIGHT, description);
	append_bands(plot);
	append_axis(plot);
}

static void append_rows_and_times(const struct plot *plot)
{
	const struct grid *grid = plot->grid;

	g_string_append(plot->out, "\"rows\":[");
	for (size_t i = 0; i < grid->rows->len; i++) {
		g_string_append_printf(plot->out, "%s[%.1f,", i ? "," : "",
				       (plot->edges[2 * i] + plot->edges[2 * i + 1]) / 2);
		markup_append_json(plot->out, grid->rows->pdata[i]);
		g_string_append_c(plot->out, ']');
	}
	g_string_append(plot->out, "],\"times\":[");
	for (uint32_t i = 0; i <= grid->axis.columns; i++) {
		g_string_append(plot->out, i ? ",\"+" : "\"+");
		plot_append_span(plot->out, &grid->axis, grid->axis.from + i * grid->axis.step);
		g_string_append_c(plot->out, '"');
	}
	g_string_append_c(plot->out, ']');
}

void plot_end(struct plot *plot, const struct plot_series *series, size_t count)
{
	GString *out = plot->out;

	g_string_append_printf(out, MARKUP_DATA_BEGIN "{\"left\":%d,\"width\":%d,", LABEL_WIDTH,
			       AREA_WIDTH);
	append_rows_and_times(plot);
	g_string_append(out, ",\"series\":[");
	for (size_t i = 0; i < count; i++) {
		g_string_append(out, i ? "," : "");
		markup_append_json(out, series[i].label);
	}
	g_string_append(out, "],\"cells\":[");
	for (size_t i = 0; i < plot->grid->cells->len; i++) {
		const struct grid_cell *cell = grid_get_cell(plot->grid, i);

		g_string_append_printf(out, "%s%u,%u,%u,", i ? "," : "", cell->row, cell->column,
				       cell->series);
		text_append_decimal(out, (int64_t)cell->count);
	}
	g_string_append(out, "]}" MARKUP_DATA_END "</svg><figcaption>");
	g_clear_pointer(&plot->edges, g_free);
}
