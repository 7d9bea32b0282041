#include "formats/tracepoint/tracing_data.h"

bool tracing_read_start(struct cursor *cursor, struct tracing_start *start)
{
	const struct bytes magic = cursor_read_bytes(cursor, TRACING_MAGIC_SIZE);

	start->version = cursor_read_string(cursor);
	cursor->big_endian = cursor_read_u8(cursor);
	start->long_size = cursor_read_u8(cursor);
	start->page_size = cursor_read_u32(cursor);
	return !cursor->overrun && !memcmp(magic.data, TRACING_MAGIC, TRACING_MAGIC_SIZE);
}

static struct bytes read_sized_bytes(struct cursor *cursor, size_t length_size)
{
	return cursor_read_bytes(cursor, cursor_read_uint(cursor, length_size));
}

/* header_page describes a ring-buffer page, whose `commit` is as wide as the kernel's long. */
static void read_headers(struct cursor *cursor, struct recording *recording)
{
	cursor_read_string(cursor);

	const struct bytes page = read_sized_bytes(cursor, 8);

	cursor_read_string(cursor);
	read_sized_bytes(cursor, 8);
	if (!recording)
		return;

	g_autoptr(EventFormat) format = event_format_parse("", page, 8, NULL);
	const struct field *commit = event_format_find_field(format, "commit", FIELD_INTEGER);

	if (commit && commit->size >= 4)
		recording->long_size = commit->size;
	for (size_t i = 0; format && i < format->field_count; i++) {
		if (!strcmp(format->fields[i].name, "data"))
			recording->page_header_size = format->fields[i].offset;
	}
}

static void read_system(struct cursor *cursor, const char *system, struct recording *recording)
{
	for (uint32_t remaining = cursor_read_u32(cursor); remaining && !cursor->overrun;
	     remaining--) {
		const struct bytes text = read_sized_bytes(cursor, 8);

		if (recording)
			format_set_add(&recording->formats, system, text);
	}
}

/* Lines of "TID NAME". */
static void parse_cmdlines(struct recording *recording, struct bytes text)
{
	char *copy = recording_own_memory(recording, g_strndup((const char *)text.data, text.size));
	char *state = NULL;

	for (char *line = strtok_r(copy, "\n", &state); line; line = strtok_r(NULL, "\n", &state)) {
		char *name;
		const uint64_t tid = g_ascii_strtoull(line, &name, 10);

		if (name > line && *name == ' ' && strcmp(name + 1, "<...>") != 0)
			idmap_put_pointer(&recording->saved_comms, tid, name + 1);
	}
}

static void read_text(struct cursor *cursor, enum tracing_part part, struct recording *recording)
{
	const struct bytes text = read_sized_bytes(cursor, part == TRACING_CMDLINES ? 8 : 4);

	if (!recording || !text.size)
		return;
	if (part == TRACING_CMDLINES) {
		parse_cmdlines(recording, text);
	} else if (part == TRACING_KALLSYMS) {
		recording_set_kallsyms(recording, text);
	} else {
		printk_strings_parse(&recording->printk, text);
		recording_set_text(&recording->printk_text, text);
	}
}

void tracing_read_part(struct cursor *cursor, enum tracing_part part, struct recording *recording)
{
	switch (part) {
	case TRACING_HEADERS:
		read_headers(cursor, recording);
		break;
	case TRACING_FTRACE_FORMATS:
		read_system(cursor, "ftrace", recording);
		break;
	case TRACING_EVENT_FORMATS:
		for (uint32_t remaining = cursor_read_u32(cursor); remaining && !cursor->overrun;
		     remaining--)
			read_system(cursor, cursor_read_string(cursor), recording);
		break;
	default:
		read_text(cursor, part, recording);
	}
}
