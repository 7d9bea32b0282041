/* Each line is `START SIZE NAME`. The numbers are hex, with or without 0x; the name is the rest. */
#include "formats/jit/jit_parser.h"

#include <glib.h>

static void skip_blanks(struct cursor *line)
{
	while (line->position < line->end && (*line->position == ' ' || *line->position == '\t'))
		line->position++;
}

/* Reads a hex number and the mandatory whitespace after it. */
static bool read_hex(struct cursor *line, uint64_t *value)
{
	if (cursor_get_remaining(line) > 2 && line->position[0] == '0' &&
	    g_ascii_tolower((char)line->position[1]) == 'x')
		line->position += 2;

	const uint8_t *start = line->position;

	for (*value = 0; line->position < line->end && g_ascii_isxdigit(*line->position);
	     line->position++) {
		if (*value >> 60)
			return false;
		*value = *value << 4 | (uint64_t)g_ascii_xdigit_value((char)*line->position);
	}

	const uint8_t *end = line->position;

	skip_blanks(line);
	return start < end && end < line->position;
}

static void parse_line(struct jit_parser *parser, struct cursor line)
{
	struct jit_code code = { 0 };

	if (!parser->started && cursor_get_remaining(&line) >= 3 &&
	    !memcmp(line.position, "\xef\xbb\xbf", 3))
		line.position += 3;
	parser->started = true;
	while (line.end > line.position && g_ascii_isspace(line.end[-1]))
		line.end--;
	skip_blanks(&line);
	if (!cursor_get_remaining(&line))
		return;
	if (!read_hex(&line, &code.start) || !read_hex(&line, &code.size) ||
	    memchr(line.position, 0, cursor_get_remaining(&line))) {
		parser->skipped++;
		return;
	}
	code.name = cursor_read_bytes(&line, cursor_get_remaining(&line));
	parser->found(&code, parser->data);
}

size_t perf_map_parse(struct jit_parser *parser, struct bytes chunk, bool last)
{
	struct cursor text = cursor_from_buffer(chunk.data, chunk.size, false);

	while (cursor_get_remaining(&text)) {
		const uint8_t *line_end = text.position;

		while (line_end < text.end && *line_end != '\n' && *line_end != '\r')
			line_end++;
		if (line_end == text.end && !last)
			break;
		parse_line(parser,
			   cursor_split(&text, line_end - text.position + (line_end < text.end)));
	}
	return chunk.size - cursor_get_remaining(&text);
}
