#include "output/terminal.h"

#include <string.h>

#define ELLIPSIS "…"

/* False for controls, line separators, bidi controls and characters that are invalid in XML. */
static bool is_safe_character(gunichar character)
{
	return !(character < ' ' || (character >= 0x7f && character <= 0x9f) ||
		 character == 0x61c || character == 0x200e || character == 0x200f ||
		 (character >= 0x2028 && character <= 0x202e) ||
		 (character >= 0x2066 && character <= 0x2069) || character == 0xfffe ||
		 character == 0xffff);
}

static size_t get_character_width(gunichar character)
{
	if (g_unichar_iszerowidth(character))
		return 0;
	return g_unichar_iswide(character) ? 2 : 1;
}

/* Consumes and appends one character that is not printable ASCII. Returns its width. */
static size_t append_special_character(GString *text, const char **position, const char *end)
{
	const char *const start = *position;
	const unsigned char byte = *start;
	const gunichar character = g_utf8_get_char_validated(start, end - start);
	const bool multibyte = byte >= 0x80 && g_unichar_validate(character);
	const size_t old_length = text->len;

	*position = multibyte ? g_utf8_next_char(start) : start + 1;
	if (multibyte && is_safe_character(character)) {
		g_string_append_len(text, start, *position - start);
		return get_character_width(character);
	}
	if (multibyte)
		g_string_append_printf(text, "\\u%04x", character);
	else if (byte == '\n')
		g_string_append(text, "\\n");
	else if (byte == '\t')
		g_string_append(text, "\\t");
	else if (byte == '\r')
		g_string_append(text, "\\r");
	else
		g_string_append_printf(text, "\\x%02x", byte);
	return text->len - old_length;
}

static size_t append_escaped(GString *text, const char *data, size_t size, bool keep_lines)
{
	const char *const end = data + size;
	size_t width = 0;

	while (data < end) {
		const char *run_end = data;

		while (run_end < end && ((*run_end >= ' ' && *run_end <= '~') ||
					 (keep_lines && (*run_end == '\n' || *run_end == '\t'))))
			run_end++;
		g_string_append_len(text, data, run_end - data);
		width += run_end - data;
		data = run_end;
		if (data < end)
			width += append_special_character(text, &data, end);
	}
	return width;
}

size_t terminal_append(GString *text, const char *data, size_t size)
{
	return append_escaped(text, data, size, false);
}

void terminal_append_lines(GString *text, const char *data, size_t size)
{
	append_escaped(text, data, size, true);
}

size_t terminal_append_truncated(GString *text, const char *safe, size_t size, size_t width,
				 size_t limit)
{
	const char *start = safe, *end = safe + size;
	const bool path = size && *safe == '/';

	if (width <= limit) {
		g_string_append_len(text, safe, (gssize)size);
		return width;
	}
	while (width >= limit && start < end) {
		if (path) {
			width -= get_character_width(g_utf8_get_char(start));
			start = g_utf8_next_char(start);
		} else {
			end = g_utf8_prev_char(end);
			width -= get_character_width(g_utf8_get_char(end));
		}
	}
	g_string_append(text, path ? ELLIPSIS : "");
	g_string_append_len(text, start, end - start);
	g_string_append(text, path ? "" : ELLIPSIS);
	return width + 1;
}
