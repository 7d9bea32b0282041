/* Rows as CSV: the quoting of RFC 4180, with lines ended by LF. NULL is empty, and '' is "". */
#include "output/rows/row_writer.h"
#include "output/terminal.h"
#include "output/units.h"

/* A spreadsheet evaluates such a cell even if it is quoted, and some strip whitespace first. */
static bool is_formula(const char *data, size_t size)
{
	size_t i = 0;

	while (i < size && g_ascii_isspace(data[i]))
		i++;
	return i < size && (data[i] == '=' || data[i] == '+' || data[i] == '-' || data[i] == '@');
}

/* In many locales a spreadsheet splits at semicolons, so they are quoted as commas are. */
static bool needs_quotes(const char *data, size_t size)
{
	static const bool special[256] = {
		[','] = true, [';'] = true, ['"'] = true, ['\n'] = true, ['\t'] = true,
	};
	bool found = !size;

	for (size_t i = 0; i < size; i++)
		found |= special[(unsigned char)data[i]];
	return found;
}

static void append_text(GString *text, const char *data, size_t size)
{
	const char *const end = data + size;
	const bool quoted = needs_quotes(data, size);

	if (quoted)
		g_string_append_c(text, '"');
	if (is_formula(data, size))
		g_string_append_c(text, '\'');
	for (const char *quote; quoted && (quote = memchr(data, '"', end - data));
	     data = quote + 1) {
		terminal_append_lines(text, data, quote - data);
		g_string_append(text, "\"\"");
	}
	terminal_append_lines(text, data, end - data);
	if (quoted)
		g_string_append_c(text, '"');
}

static void write_csv_header(struct row_writer *writer)
{
	GString *text = writer->out->text;

	for (size_t i = 0; i < writer->count; i++) {
		append_text(text, writer->columns[i].name, strlen(writer->columns[i].name));
		g_string_append_c(text, i + 1 < writer->count ? ',' : '\n');
	}
}

static void write_csv_row(struct row_writer *writer, const struct value *values)
{
	GString *text = writer->out->text;

	for (size_t i = 0; i < writer->count; i++) {
		const struct value *value = &values[i];

		if (value->type == VALUE_TEXT)
			append_text(text, value->data, value->size);
		else if (value->type == VALUE_BLOB)
			units_append_bytes(text, value->data, value->size);
		else if (value->type != VALUE_NULL)
			units_append_exact(text, value, writer->columns[i].unit);
		else if (writer->count == 1)
			g_string_append(text, "\"\""); /* readers skip an empty line */
		g_string_append_c(text, i + 1 < writer->count ? ',' : '\n');
	}
}

const struct row_syntax csv_syntax = { .begin = write_csv_header, .row = write_csv_row };
