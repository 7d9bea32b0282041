/* The parts common to all plots: labelled bands, the time axis and the tooltip data. */
#pragma once

#include "output/svg/plot.h"

struct band_style {
	int min_height;
	int pitch; /* minimum row height */
	int padding;
	int gap;
};

struct plot {
	GString *out;
	const struct grid *grid;
	struct band_style style;

	/* Set by plot_begin(). */
	double *edges; /* for each row, its top and its bottom */
	int height;    /* of the bands */
};

void plot_begin(struct plot *plot, const char *description);

/* Closes the SVG element and opens the legend, which the caller closes with PLOT_LEGEND_END. */
void plot_end(struct plot *plot, const struct plot_series *series, size_t count);
#define PLOT_LEGEND_END "</figcaption></figure>\n"

double plot_get_x(const struct plot *plot, double column);

/* Appends a duration in the units of `axis`, such as "2.5 ms". */
void plot_append_span(GString *out, const struct time_axis *axis, uint64_t span);
