/*
 * Rows as a human-readable table. The first rows are buffered to size the columns, and the rest are
 * streamed; a later, wider cell shifts the following cells. On a terminal, text is truncated and
 * optional columns are hidden so that lines fit; numbers are never truncated. A table that still
 * does not fit is printed with one value per line.
 */
#include "output/rows/row_writer.h"
#include "output/terminal.h"
#include "output/units.h"

#define MAX_BUFFERED_ROWS 1000
#define MAX_BUFFERED_BYTES (1 << 20)
#define GAP 2
#define MIN_TRUNCATED_WIDTH 12
#define PREFERRED_TEXT_WIDTH 32 /* optional columns are hidden before text is narrower */
#define PADDED_WIDTH_MAX 120	/* so that one long cell does not pad every line of a file */

struct table_cell {
	size_t offset; /* in table.text */
	size_t size;
	size_t width;
	size_t decimals; /* width of a real's point and fraction, for alignment */
	enum value_type type;
};

struct column_layout {
	size_t width;
	size_t min_width; /* the limit for truncation */
	size_t decimals;
	bool right_aligned;
	bool hidden;
};

struct text_table {
	GString *text;
	GArray *cells; /* the header's cells, then those of the buffered rows */
	size_t header_size;
	struct column_layout *layouts; /* NULL until the columns are sized */
	size_t spare_width;	       /* terminal width that no column uses */
	size_t label_width;	       /* nonzero in the layout with one value per line */
	bool written;
};

static bool is_number(const struct table_cell *cell)
{
	return cell->type == VALUE_INTEGER || cell->type == VALUE_REAL;
}

static void buffer_cell(struct text_table *table, const struct value *value, enum column_unit unit)
{
	GString *text = table->text;
	struct table_cell cell = { .offset = text->len, .type = value->type };

	if (value->type == VALUE_TEXT)
		cell.width = terminal_append(text, value->data, value->size);
	else if (value->type == VALUE_BLOB)
		units_append_bytes(text, value->data, value->size);
	else if (value->type == VALUE_NULL)
		g_string_append_c(text, '-');
	else
		units_append_readable(text, value, unit);
	cell.size = text->len - cell.offset;
	if (value->type != VALUE_TEXT)
		cell.width = cell.size;
	if (value->type == VALUE_REAL && unit == UNIT_PLAIN)
		cell.decimals = strlen(strchrnul(text->str + cell.offset, '.'));
	g_array_append_val(table->cells, cell);
}

static void begin_table(struct row_writer *writer)
{
	struct text_table *table = g_new0(struct text_table, 1);

	table->text = g_string_new(NULL);
	table->cells = g_array_new(false, false, sizeof(struct table_cell));
	for (size_t i = 0; i < writer->count; i++) {
		const struct value name = value_text(writer->columns[i].name);

		buffer_cell(table, &name, UNIT_PLAIN);
	}
	table->header_size = table->text->len;
	writer->state = table;
}

static void free_table(void *state)
{
	struct text_table *table = state;

	g_string_free(table->text, true);
	g_array_unref(table->cells);
	g_free(table->layouts);
	g_free(table);
}

static struct column_layout measure_column(const struct row_writer *writer, size_t column)
{
	const struct text_table *table = writer->state;
	struct column_layout layout = { 0 };
	size_t integer_width = 0;
	bool has_text = false;

	for (size_t i = column; i < table->cells->len; i += writer->count) {
		const struct table_cell *cell = &g_array_index(table->cells, struct table_cell, i);

		layout.width = MAX(layout.width, cell->width);
		layout.decimals = MAX(layout.decimals, cell->decimals);
		if (is_number(cell))
			integer_width = MAX(integer_width, cell->width - cell->decimals);
		else
			has_text |= i != column && cell->type != VALUE_NULL;
	}
	if (!writer->out->width)
		layout.width = MIN(layout.width, PADDED_WIDTH_MAX);
	layout.right_aligned =
		!has_text && (integer_width || writer->columns[column].unit != UNIT_PLAIN);
	layout.width = MAX(layout.width, integer_width + layout.decimals);
	layout.min_width =
		MAX(MIN(layout.width, MIN_TRUNCATED_WIDTH), integer_width + layout.decimals);
	return layout;
}

/* Returns the line width if each column is truncated to `max_width` where possible. */
static size_t get_line_width(const struct column_layout *layouts, size_t count, size_t max_width)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += layouts[i].hidden
				 ? 0
				 : GAP + CLAMP(max_width, layouts[i].min_width, layouts[i].width);
	return total - MIN(total, GAP);
}

static void hide_optional_columns(const struct row_writer *writer, struct column_layout *layouts)
{
	const size_t count = writer->count, terminal_width = writer->out->width;

	for (size_t i = count;
	     i-- && get_line_width(layouts, count, PREFERRED_TEXT_WIDTH) > terminal_width;)
		layouts[i].hidden = writer->columns[i].optional;
}

/* Narrows the widest columns until a line fits the terminal. */
static void fit_columns(struct text_table *table, size_t count, size_t terminal_width)
{
	size_t max_width = terminal_width;

	if (get_line_width(table->layouts, count, 0) > terminal_width) {
		for (size_t i = 0; i < count; i++)
			table->label_width =
				MAX(table->label_width,
				    g_array_index(table->cells, struct table_cell, i).width);
		table->label_width = CLAMP(table->label_width, 1, terminal_width / 2 + 1);
		return;
	}
	while (get_line_width(table->layouts, count, max_width) > terminal_width)
		max_width--;
	table->spare_width = terminal_width - get_line_width(table->layouts, count, max_width);
	for (struct column_layout *layout = table->layouts; layout < table->layouts + count;
	     layout++)
		layout->width = CLAMP(max_width, layout->min_width, layout->width);
}

static size_t append_cell(const struct row_writer *writer, const struct table_cell *cell,
			  size_t limit)
{
	const struct text_table *table = writer->state;
	GString *out = writer->out->text;
	const bool dim = cell->type == VALUE_NULL && writer->out->color;

	if (dim)
		g_string_append(out, STYLE_DIM);

	const size_t width = terminal_append_truncated(out, table->text->str + cell->offset,
						       cell->size, cell->width, limit);

	if (dim)
		g_string_append(out, STYLE_RESET);
	return width;
}

static void append_line(const struct row_writer *writer, const struct table_cell *cells)
{
	const struct text_table *table = writer->state;
	size_t start = 0, position = 0; /* the column's nominal start, and the output position */

	for (size_t i = 0; i < writer->count; i++) {
		const struct column_layout *layout = &table->layouts[i];
		const struct table_cell *cell = &cells[i];
		const size_t end = start + layout->width;
		size_t from = start ? MAX(start, position + GAP) : 0, limit = cell->width;

		if (layout->hidden)
			continue;
		if (writer->out->width && !is_number(cell))
			limit = MIN(limit, MAX(end + table->spare_width, from + 1) - from);
		if (layout->right_aligned) {
			const size_t needed =
				limit + (is_number(cell) && layout->decimals > cell->decimals
						 ? layout->decimals - cell->decimals
						 : 0);

			from = MAX(from + needed, end) - needed;
		}
		if (cell->size) {
			text_append_spaces(writer->out->text, from - position);
			position = from + append_cell(writer, cell, limit);
		}
		start = end + GAP;
	}
}

static void append_record(const struct row_writer *writer, const struct table_cell *cells)
{
	const struct text_table *table = writer->state;
	GString *out = writer->out->text;

	for (size_t i = 0; i < writer->count; i++) {
		const struct table_cell *label = &g_array_index(table->cells, struct table_cell, i);

		if (i || table->written)
			g_string_append_c(out, '\n');
		text_append_spaces(out, table->label_width + GAP -
						append_cell(writer, label, table->label_width));
		append_cell(writer, &cells[i], SIZE_MAX);
	}
}

static void size_columns(struct row_writer *writer)
{
	struct text_table *table = writer->state;
	struct stream *out = writer->out;

	table->layouts = g_new(struct column_layout, writer->count);
	for (size_t i = 0; i < writer->count; i++)
		table->layouts[i] = measure_column(writer, i);
	if (out->width) {
		hide_optional_columns(writer, table->layouts);
		fit_columns(table, writer->count, out->width);
	}
	if (table->label_width)
		return;
	g_string_append(out->text, out->color ? STYLE_BOLD : "");
	append_line(writer, (const struct table_cell *)table->cells->data);
	g_string_append(out->text, out->color ? STYLE_RESET "\n" : "\n");
}

static void flush_table(struct row_writer *writer)
{
	struct text_table *table = writer->state;

	if (!table->layouts)
		size_columns(writer);
	for (size_t i = writer->count; i < table->cells->len; i += writer->count) {
		const struct table_cell *cells = &g_array_index(table->cells, struct table_cell, i);

		if (table->label_width)
			append_record(writer, cells);
		else
			append_line(writer, cells);
		g_string_append_c(writer->out->text, '\n');
		table->written = true;
	}
	g_array_set_size(table->cells, writer->count);
	g_string_truncate(table->text, table->header_size);
}

static void add_table_row(struct row_writer *writer, const struct value *values)
{
	struct text_table *table = writer->state;

	for (size_t i = 0; i < writer->count; i++)
		buffer_cell(table, &values[i], writer->columns[i].unit);
	if (table->layouts || writer->rows + 1 >= MAX_BUFFERED_ROWS ||
	    table->text->len > MAX_BUFFERED_BYTES)
		flush_table(writer);
}

static void end_table(struct row_writer *writer)
{
	const struct text_table *table = writer->state;
	GString *out = writer->out->text;
	const size_t start = out->len;

	for (size_t i = 0; table->written && !table->label_width && i < writer->count; i++) {
		if (table->layouts[i].hidden)
			g_string_append_printf(out, "%s %s", out->len > start ? "," : "--wide adds",
					       writer->columns[i].name);
	}
	g_string_append(out, out->len > start ? ".\n" : "");
}

const struct row_syntax table_syntax = {
	.begin = begin_table,
	.row = add_table_row,
	.release = flush_table,
	.end = end_table,
	.free_state = free_table,
};
