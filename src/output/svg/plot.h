/* Draws a grid as an SVG element of a page, with its legend. The page's script adds tooltips. */
#pragma once

#include "analysis/timeline/activity.h"

#define PLOT_COLOURS 12

struct plot_series {
	const char *label;   /* NULL for a series that is not used */
	unsigned int colour; /* below PLOT_COLOURS; the first ones differ the most */
	bool hollow; /* a square outline instead of a dot, so that a dot inside stays visible */
};

/* Shades each cell of an activity grid by its count. `noun` names the counted items. */
void plot_append_heat(GString *out, const struct grid *grid, const char *noun);

/* Draws a marker for each cell. A cell's series number is an index into `series`. */
void plot_append_scatter(GString *out, const struct grid *grid, const struct plot_series *series,
			 size_t count);
