#include "output/markup.h"

#include "base/text.h"
#include "output/terminal.h"
#include "output/units.h"

/* The escape sequence for each ASCII byte, or NULL if it needs none. */
typedef const char *const escape_table[128];

static void append_escaped(GString *out, const char *data, size_t size, escape_table table)
{
	g_autoptr(GString) safe = g_string_sized_new(size);

	terminal_append(safe, data, size);
	for (const unsigned char *position = (unsigned char *)safe->str; *position; position++) {
		if (*position < sizeof(escape_table) / sizeof(*table) && table[*position])
			g_string_append(out, table[*position]);
		else
			g_string_append_c(out, (char)*position);
	}
}

void markup_append_len(GString *out, const char *data, size_t size)
{
	static escape_table entities = {
		['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"
	};

	append_escaped(out, data, size, entities);
}

void markup_append(GString *out, const char *text)
{
	markup_append_len(out, text, strlen(text));
}

void markup_append_element(GString *out, const char *tag, const char *text)
{
	g_string_append_printf(out, "<%s>", tag);
	markup_append(out, text);
	g_string_append_printf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void markup_append_json(GString *out, const char *text)
{
	static escape_table sequences = { ['<'] = "\\u003c",
					  ['>'] = "\\u003e",
					  ['&'] = "\\u0026",
					  ['"'] = "\\\"",
					  ['\\'] = "\\\\" };

	g_string_append_c(out, '"');
	if (text)
		append_escaped(out, text, strlen(text), sequences);
	g_string_append_c(out, '"');
}

void markup_append_number(GString *out, const struct value *number, enum column_unit unit)
{
	if (number->type == VALUE_INTEGER && number->integer >= 0 && unit == UNIT_PLAIN)
		text_append_count(out, (uint64_t)number->integer);
	else
		units_append_readable(out, number, unit);
}
