/*
 * A flame graph as one SVG element, standalone or embedded in a page. It contains a static image of
 * the frames that are wide enough to be visible, and all frames as data for flame_graph.js.
 */
#pragma once

#include "analysis/profile/flame.h"

/* The max_bytes that keeps a standalone file under 10 MB. */
#define FLAME_FILE_BYTES 8000000

struct flame_caption {
	const char *title;   /* NULL inside a page */
	const char *remarks; /* `remarks` and `alerts` are newline-separated plain text */
	const char *alerts;
	size_t max_bytes; /* the narrowest frames are merged until it fits */
};

void flame_svg_append(GString *out, struct flame *flame, const struct flame_caption *caption);
