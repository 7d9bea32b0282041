/* The styles of flame graph frames: their classes in flame_graph.css, and their descriptions. */
#pragma once

#include "analysis/profile/flame.h"

#define FLAME_MERGED_NAME "[merged]"

/* Returns the frame's name truncated to `limit` bytes, counting an ellipsis as one. Free it. */
char *flame_format_label(const struct flame_frame *frame, size_t limit);

/* Frames with the same style have the same key. */
uint32_t flame_get_style_key(const struct flame *flame, const struct flame_frame *frame);

void flame_style_append_classes(GString *out, uint32_t key);

/* Such as "user, inlined", for a tooltip. */
void flame_style_append_description(GString *out, uint32_t key);

struct flame_legend_item {
	const char *classes;
	const char *label;
};

/* Returns a struct flame_legend_item for each style that the selected frames use. */
GArray *flame_build_legend(const struct flame *flame);
