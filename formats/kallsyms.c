/* A line is "ADDRESS TYPE NAME", with "\t[MODULE]" after it for modules and BPF programs. */
#include "formats/kallsyms.h"

#include "base/memory.h"

#include <stdbool.h>
#include <string.h>

/* Average line lengths in bytes: a lower bound, and a typical value. */
#define MIN_AVERAGE_LINE_SIZE 28
#define TYPICAL_LINE_SIZE 42

struct kallsyms *kallsyms_create(void)
{
	struct kallsyms *kallsyms = g_new0(struct kallsyms, 1);

	kallsyms->lines = g_array_new(FALSE, FALSE, sizeof(struct kallsyms_line));
	kallsyms->strings = g_string_chunk_new(1 << 16);
	return kallsyms;
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_array_unref(kallsyms->lines);
	g_string_chunk_free(kallsyms->strings);
	if (kallsyms->text)
		g_string_free(kallsyms->text, TRUE);
	g_free(kallsyms);
}

static char *skip_blanks(char *position)
{
	while (*position == ' ' || *position == '\t')
		position++;
	return position;
}

static char *read_address(char *position, uint64_t *address)
{
	const char *start = position;
	uint64_t value = 0;

	for (; g_ascii_isxdigit(*position); position++)
		value = value << 4 | (unsigned int)((*position & 0xf) + 9 * (*position >> 6));
	*address = value;
	return position > start && position - start <= 16 && (*position == ' ' || *position == '\t')
		       ? position
		       : NULL;
}

/* Terminates the name and the module with NULs in place. */
static bool parse_line(char *position, struct kallsyms_line *line)
{
	position = read_address(position, &line->address);
	if (!position)
		return false;
	position = skip_blanks(position);
	if (!g_ascii_isgraph(*position) || (position[1] != ' ' && position[1] != '\t'))
		return false;
	line->type = *position;
	position = skip_blanks(position + 1);
	line->name = position;
	line->module = NULL;
	position = strchrnul(position, '\t');
	position = memchr(line->name, ' ', position - line->name) ?: position;
	if (*position) {
		*position = '\0';
		position = skip_blanks(position + 1);
	}
	if (*position == '[') {
		char *close = strchr(position, ']');

		if (!close)
			return false;
		*close = '\0';
		line->module = position + 1;
	}
	return *line->name;
}

struct kallsyms *kallsyms_parse(GString *text)
{
	struct kallsyms *kallsyms = kallsyms_create();
	char *position = text->str, *const end = position + text->len;

	kallsyms->text = text;
	g_array_unref(kallsyms->lines);
	kallsyms->lines = g_array_sized_new(FALSE, FALSE, sizeof(struct kallsyms_line),
					    text->len / MIN_AVERAGE_LINE_SIZE);
	memory_prefault(kallsyms->lines->data,
			text->len / TYPICAL_LINE_SIZE * sizeof(struct kallsyms_line));
	if (!strncmp(position, "\xef\xbb\xbf", 3))
		position += 3;
	for (char *cr = position; (cr = memchr(cr, '\r', end - cr));)
		*cr = '\n';
	while (position < end) {
		char *start = skip_blanks(position), *line_end = strchrnul(start, '\n');
		struct kallsyms_line line;

		*line_end = '\0';
		position = line_end + 1;
		if (parse_line(start, &line))
			g_array_append_val(kallsyms->lines, line);
		else
			kallsyms->malformed += line_end > start;
	}
	return kallsyms;
}

void kallsyms_add(struct kallsyms *kallsyms, struct kallsyms_line line)
{
	line.name = g_string_chunk_insert(kallsyms->strings, line.name);
	if (line.module)
		line.module = g_string_chunk_insert_const(kallsyms->strings, line.module);
	g_array_append_val(kallsyms->lines, line);
}

uint64_t kallsyms_find_address(const struct kallsyms *kallsyms, const char *name)
{
	for (size_t i = 0; i < kallsyms->lines->len; i++) {
		const struct kallsyms_line *line = kallsyms_get_line(kallsyms, i);

		if (!line->module && line->name[0] == name[0] && !strcmp(line->name, name))
			return line->address;
	}
	return 0;
}
