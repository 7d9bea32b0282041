#include "output/html/page.h"

#include "base/text.h"
#include "output/markup.h"

/* In bytes. C++ symbol names can be several kilobytes long. */
#define MAX_CELL_SIZE 2000

static const char html_header[] = {
#include "output/html/page_template.html.inc"
};

static const char style[] = {
#include "output/html/page_template.css.inc"
};

static const char script[] = {
#include "output/html/page_template.js.inc"
};

void page_begin(GString *out, const char *title, const char *subtitle)
{
	g_string_append(out, html_header);
	markup_append_element(out, "title", title);
	g_string_append_printf(out, "\n<style>\n%s</style>\n<header>", style);
	markup_append_element(out, "h1", title);
	markup_append_element(out, "p", subtitle);
	g_string_append(out, "<nav></nav></header>\n<main>\n");
}

void page_end(GString *out)
{
	g_string_append_printf(out, "</main>\n<footer>Made by %s</footer>\n<script>\n%s</script>\n",
			       PACKAGE_STRING, script);
}

void page_begin_section(GString *out, const char *id, const char *heading)
{
	g_string_append_printf(out, "<h2 id=\"%s\">", id);
	markup_append(out, heading);
	g_string_append(out, "</h2>\n");
}

void page_append_paragraph(GString *out, enum paragraph_style paragraph_style, const char *format,
			   ...)
{
	static const char *const classes[] = { "plain", "note", "warning", "verdict" };
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *text = g_strdup_vprintf(format, arguments);
	g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);

	va_end(arguments);
	g_string_append_printf(out, "<p class=\"%s\">", classes[paragraph_style]);
	for (size_t i = 0; lines[i]; i++) {
		g_string_append(out, i ? "<br>" : "");
		markup_append(out, lines[i]);
	}
	g_string_append(out, "</p>\n");
}

static bool is_number(const struct value *value)
{
	return value->type == VALUE_INTEGER || value->type == VALUE_REAL;
}

void page_append_value(GString *out, const struct value *value, enum column_unit unit)
{
	if (is_number(value)) {
		markup_append_number(out, value, unit);
	} else if (value->type != VALUE_NULL) {
		markup_append_len(out, value->data, MIN(value->size, MAX_CELL_SIZE));
		g_string_append(out, value->size > MAX_CELL_SIZE ? "…" : "");
	}
}

/* A percentage is drawn with a background bar. */
static void append_cell(GString *out, const struct value *value, enum column_unit unit)
{
	if (value->type == VALUE_REAL && unit == UNIT_PERCENT)
		g_string_append_printf(out, "<td class=\"number share\" style=\"--share:%.1f%%\">",
				       CLAMP(value->real, 0, 100));
	else
		g_string_append(out, is_number(value) ? "<td class=\"number\">" : "<td>");
	page_append_value(out, value, unit);
	g_string_append(out, "</td>");
}

static void clear_column(void *column)
{
	g_free((char *)((struct column *)column)->name);
}

static bool begin_table(struct row_sink *sink, const struct column *columns, size_t count,
			GError **error G_GNUC_UNUSED)
{
	struct page_table *table = (struct page_table *)sink;

	for (size_t i = 0; i < count; i++)
		g_array_append_vals(table->columns,
				    &(struct column){ g_strdup(columns[i].name), columns[i].unit },
				    1);
	return true;
}

/* Called with the first row, whose `values` determine which columns are numeric. */
static void append_header(const struct page_table *table, const struct value *values)
{
	g_string_append(table->out, "<table><thead><tr>");
	for (size_t i = 0; i < table->columns->len; i++)
		markup_append_element(table->out,
				      is_number(&values[i]) ? "th class=\"number\"" : "th",
				      g_array_index(table->columns, struct column, i).name);
	g_string_append(table->out, "</tr></thead>\n");
}

static bool append_table_row(struct row_sink *sink, const struct value *values,
			     GError **error G_GNUC_UNUSED)
{
	struct page_table *table = (struct page_table *)sink;

	if (!table->rows)
		append_header(table, values);
	if (++table->rows > table->limit)
		return true;
	g_string_append(table->out, "<tr>");
	for (size_t i = 0; i < table->columns->len; i++)
		append_cell(table->out, &values[i],
			    g_array_index(table->columns, struct column, i).unit);
	g_string_append(table->out, "</tr>\n");
	return true;
}

struct row_sink *page_table_init(struct page_table *table, GString *out, uint64_t limit)
{
	*table = (struct page_table){ { begin_table, append_table_row },
				      out,
				      limit,
				      .columns = g_array_new(FALSE, FALSE, sizeof(struct column)) };
	g_array_set_clear_func(table->columns, clear_column);
	return &table->sink;
}

void page_table_deinit(struct page_table *table)
{
	if (table->rows)
		g_string_append(table->out, "</table>\n");
	if (table->rows > table->limit)
		TEXT_APPEND_COUNTS(table->out, "<p class=\"note\">The first %u of %u rows.</p>\n",
				   table->limit, table->rows);
	g_array_unref(table->columns);
}
