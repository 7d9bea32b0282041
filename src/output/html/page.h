/* Builds a self-contained HTML page. These functions escape all text. */
#pragma once

#include "output/rows/row_writer.h"

/* `subtitle` is a line under the heading. */
void page_begin(GString *out, const char *title, const char *subtitle);
void page_end(GString *out);

/* A section extends to the start of the next. `id` is its anchor. */
void page_begin_section(GString *out, const char *id, const char *heading);

enum paragraph_style {
	PARAGRAPH_PLAIN,
	PARAGRAPH_NOTE, /* explains a plot and its resolution */
	PARAGRAPH_WARNING,
	PARAGRAPH_SUMMARY,
};

/* Appends a paragraph. A newline in the text becomes a line break. */
void page_append_paragraph(GString *out, enum paragraph_style paragraph_style, const char *format,
			   ...) G_GNUC_PRINTF(3, 4);

/* Appends a value in human-readable form. Long text is truncated. */
void page_append_value(GString *out, const struct value *value, enum column_unit unit);

/* A row sink that shows the first `limit` rows, and counts the rest. */
struct page_table {
	struct row_sink sink;
	GString *out;
	uint64_t limit;
	uint64_t rows;
	GArray *columns;
};

struct row_sink *page_table_init(struct page_table *table, GString *out, uint64_t limit);

/* Closes the table and reports omitted rows. An empty table produces no output. */
void page_table_deinit(struct page_table *table);
