#include "output/svg/flame_svg.h"

#include "output/markup.h"
#include "output/svg/flame_data.h"
#include "output/svg/flame_style.h"

/* In pixels. */
#define WIDTH 1200 /* the script replaces it by the window's width */
#define ROW_HEIGHT 18
#define BASELINE 13
#define MARGIN 12
#define MIN_BORDER_WIDTH 4 /* a narrower frame has no border */
#define INDENT 3
#define CHARACTER_WIDTH 6.65 /* of the usual fixed-width fonts, at the size in flame_graph.css */

#define MIN_LABEL_LENGTH 3 /* characters */

#define MAX_FRAMES 300000 /* more would make searching slow */

static const char style[] = {
#include "output/svg/flame_graph.css.inc"
};

static const char script[] = {
#include "output/svg/flame_graph.js.inc"
};

struct drawing {
	GString *out;
	const struct flame *flame;
	const char *margin; /* the left margin and the content width, as SVG lengths */
	const char *width;
	int y; /* the current vertical position */
};

/* Returns NULL if no frames were merged. The caller frees the result. */
static char *describe_merging(const struct flame *flame)
{
	if (flame->too_narrow && flame->too_deep)
		return g_strdup_printf(
			"Frames under %g%% or deeper than %d are shown as " FLAME_MERGED_NAME ".",
			flame->min_percent, FLAME_MAX_DEPTH);
	if (flame->too_deep)
		return g_strdup_printf("Frames deeper than %d are shown as " FLAME_MERGED_NAME ".",
				       FLAME_MAX_DEPTH);
	return flame->too_narrow
		       ? g_strdup_printf("Frames under %g%% are shown as " FLAME_MERGED_NAME ".",
					 flame->min_percent)
		       : NULL;
}

static void append_line(struct drawing *drawing, const char *class, int height, const char *line)
{
	if (!line || !*line)
		return;
	drawing->y += height;
	g_string_append_printf(drawing->out, "<text class=\"%s\" x=\"%s\" y=\"%d\">", class,
			       drawing->margin, drawing->y - 5);
	markup_append(drawing->out, line);
	g_string_append(drawing->out, "</text>\n");
}

static void append_lines(struct drawing *drawing, const char *class, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	for (char **line = lines; *line; line++)
		append_line(drawing, class, ROW_HEIGHT, *line);
}

static void append_box(GString *out, const char *classes)
{
	g_string_append(out, "<rect width=\"100%\" height=\"100%\"/>");
	if (strstr(classes, "inferred"))
		g_string_append(out, "<rect class=\"hatch\" width=\"100%\" height=\"100%\"/>");
}

static void append_legend(struct drawing *drawing)
{
	g_autoptr(GArray) items = flame_build_legend(drawing->flame);
	int x = 0, y = 6;

	g_string_append_printf(drawing->out, "<svg class=\"legend\" x=\"%s\" y=\"%d\">\n",
			       drawing->margin, drawing->y);
	for (size_t i = 0; i < items->len; i++) {
		const struct flame_legend_item *item =
			&g_array_index(items, struct flame_legend_item, i);
		const int width =
			42 + (int)(CHARACTER_WIDTH * (double)g_utf8_strlen(item->label, -1));

		if (x + width > WIDTH - 2 * MARGIN) {
			x = 0;
			y += ROW_HEIGHT;
		}
		g_string_append_printf(
			drawing->out,
			"<svg class=\"%s\" x=\"%d\" y=\"%d\" width=\"22\" height=\"14\">",
			item->classes, x, y);
		append_box(drawing->out, item->classes);
		g_string_append_printf(drawing->out, "</svg><text x=\"%d\" y=\"%d\">%s</text>\n",
				       x + 26, y + 11, item->label);
		x += width;
	}
	g_string_append(drawing->out, "</svg>\n");
	drawing->y += y + ROW_HEIGHT + 4;
}

static void append_heading(struct drawing *drawing, const struct flame_caption *caption)
{
	g_autofree char *merged = describe_merging(drawing->flame);

	append_line(drawing, "title", 34, caption->title);
	append_lines(drawing, "remark", caption->remarks);
	append_line(drawing, "remark", ROW_HEIGHT, merged);
	append_lines(drawing, "alert", caption->alerts);
	append_legend(drawing);
	append_line(drawing, "remark scriptless", 24,
		    "Zoom and search need a browser that runs this file's script.");
	drawing->y += 8;
}

/* Appends the <title> element, which viewers show as a tooltip. */
static void append_title(const struct drawing *drawing, const struct flame_frame *frame)
{
	g_autofree char *name = flame_format_label(frame, 200);

	g_string_append(drawing->out, "<title>");
	markup_append(drawing->out, name);
	for (size_t side = 0; side < drawing->flame->sides; side++)
		g_string_append_printf(
			drawing->out, "%s%.2f%%", side ? " to " : " (",
			profile_get_percent(drawing->flame->profiles[side], frame->totals[side]));
	g_string_append(drawing->out, ")</title>");
}

/* A nested svg element clips the label to the frame, independently of the font. */
static void append_frame(const struct drawing *drawing, const struct flame_frame *frame,
			 double left, double width)
{
	g_autoptr(GString) classes = g_string_new(width * WIDTH < MIN_BORDER_WIDTH ? "thin " : "");
	const double max_characters = (width * (WIDTH - 2 * MARGIN) - 2 * INDENT) / CHARACTER_WIDTH;
	GString *out = drawing->out;

	flame_style_append_classes(classes, flame_get_style_key(drawing->flame, frame));
	g_string_append_printf(
		out, "<svg class=\"%s\" x=\"%.3f%%\" y=\"%u\" width=\"%.3f%%\" height=\"%d\">",
		classes->str, 100 * left, frame->depth * ROW_HEIGHT, 100 * width, ROW_HEIGHT);
	append_title(drawing, frame);
	append_box(out, classes->str);
	if (max_characters >= MIN_LABEL_LENGTH) {
		g_autofree char *name = flame_format_label(frame, (size_t)max_characters);

		markup_append_element(
			out, "text x=\"" G_STRINGIFY(INDENT) "\" y=\"" G_STRINGIFY(BASELINE) "\"",
			name);
	}
	g_string_append(out, "</svg>\n");
}

static void append_static_frames(struct drawing *drawing)
{
	double next[FLAME_MAX_DEPTH + 3] = { 0 }; /* the next frame's x position at each depth */
	uint32_t rows = 0;

	g_string_append_printf(drawing->out,
			       "<svg class=\"frames\" x=\"%s\" y=\"%d\" width=\"%s\">\n",
			       drawing->margin, drawing->y, drawing->width);
	for (size_t i = 0; i < drawing->flame->frames->len; i++) {
		const struct flame_frame *frame = flame_get_frame(drawing->flame, i);
		const double left = next[frame->depth],
			     width = flame_get_width(drawing->flame, frame);

		next[frame->depth + 1] = left;
		next[frame->depth] += width;
		if (width * WIDTH < 1)
			continue;
		append_frame(drawing, frame, left, width);
		rows = MAX(rows, frame->depth + 1);
	}
	g_string_append(drawing->out, "</svg>\n");
	drawing->y += (int)(rows + 1) * ROW_HEIGHT;
}

static void append_data(GString *out, const struct flame *flame)
{
	g_string_append_printf(
		out,
		MARKUP_DATA_BEGIN "{\"row\":%d,\"baseline\":%d,\"thin\":%d,\"indent\":%d,"
				  "\"character\":%g,\"shortest\":%d,",
		ROW_HEIGHT, BASELINE, MIN_BORDER_WIDTH, INDENT, CHARACTER_WIDTH, MIN_LABEL_LENGTH);
	flame_data_append(out, flame);
	g_string_append(out, "}" MARKUP_DATA_END);
}

static void append_svg(GString *out, const struct flame *flame, const struct flame_caption *caption)
{
	g_autoptr(GString) body = g_string_new(NULL);
	struct drawing drawing = { body, flame, caption->title ? "1%" : "0",
				   caption->title ? "98%" : "100%" };

	append_heading(&drawing, caption);
	append_static_frames(&drawing);
	append_data(body, flame);
	g_string_append_printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame\" width=\"%d\" height=\"%d\">\n",
		WIDTH, drawing.y);
	g_string_append_printf(
		out,
		"<style><![CDATA[\n%s]]></style>\n"
		"<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
		"<pattern id=\"hatch\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\">"
		"<path d=\"M-1 7L7 -1M-1 1L1 -1M5 7L7 5\"/></pattern>\n"
		"%s<script><![CDATA[\n%s]]></script>\n</svg>\n",
		style, body->str, script);
}

/*
 * Appends nothing if the SVG exceeds max_bytes. Above 100% only the root remains, which is always
 * accepted.
 */
static bool try_threshold(GString *out, struct flame *flame, const struct flame_caption *caption,
			  double min_percent)
{
	const size_t start = out->len;

	if (!flame_select(flame, min_percent, MAX_FRAMES))
		return false;
	append_svg(out, flame, caption);
	if (out->len - start <= caption->max_bytes || min_percent > 100)
		return true;
	g_string_truncate(out, start);
	return false;
}

void flame_svg_append(GString *out, struct flame *flame, const struct flame_caption *caption)
{
	double min_percent = flame->min_percent;

	while (!try_threshold(out, flame, caption, min_percent))
		min_percent = call_tree_raise_threshold(min_percent);
}
