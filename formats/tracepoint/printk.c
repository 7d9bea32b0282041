/*
 * vbin_printf() in lib/vsprintf.c stores each number at its own alignment, at most 4, and each
 * string inline with its NUL. Since Linux 4.16, a conversion that dereferences its pointer, such as
 * %pI4, is stored as the formatted string.
 */
#include "formats/tracepoint/printk.h"

#include "formats/tracepoint/printf_conversion.h"

void printk_strings_init(struct printk_strings *strings)
{
	*strings = (struct printk_strings){ .text = g_string_chunk_new(1 << 12) };
}

void printk_strings_deinit(struct printk_strings *strings)
{
	idmap_deinit(&strings->by_address);
	g_string_chunk_free(strings->text);
}

/* The kernel escapes only newlines, tabs and quotes. */
static void unescape_string(char *text)
{
	char *out = text;

	for (; *text; text++) {
		const char *escape = *text == '\\' && text[1] ? strchr("nt\"", text[1]) : NULL;

		if (!escape)
			*out++ = *text;
		else if (*++text == '"')
			*out++ = '"';
		else
			*out++ = *text == 'n' ? '\n' : '\t';
	}
	*out = '\0';
}

void printk_strings_parse(struct printk_strings *strings, struct bytes text)
{
	if (!text.size)
		return;

	char *copy = g_string_chunk_insert_len(strings->text, (const char *)text.data,
					       (gssize)text.size);
	char *state = NULL;

	for (char *line = strtok_r(copy, "\n", &state); line; line = strtok_r(NULL, "\n", &state)) {
		char *open = strchr(line, '"'), *close = strrchr(line, '"');

		if (open == close)
			continue;
		*close = '\0';
		unescape_string(open + 1);
		idmap_put_pointer(&strings->by_address, g_ascii_strtoull(line, NULL, 16), open + 1);
	}
}

struct printk_expansion {
	GString *out;
	const uint8_t *start;
	struct cursor arguments;
	const struct printk_machine *machine;
};

static uint64_t read_number(struct printk_expansion *state, size_t size)
{
	const size_t used = state->arguments.position - state->start;

	cursor_skip(&state->arguments, -used % MIN(size, 4));
	return cursor_read_uint(&state->arguments, size);
}

static void append_string(struct printk_expansion *state,
			  const struct printf_conversion *conversion)
{
	const size_t start = state->out->len;

	g_string_append(state->out, cursor_read_string(&state->arguments));
	conversion_apply_width(state->out, conversion, start);
}

static void append_pointer(struct printk_expansion *state,
			   const struct printf_conversion *conversion)
{
	const struct printk_machine *machine = state->machine;
	const bool symbol = conversion_is_symbol(conversion);

	if (conversion->extension == 'B' ||
	    (conversion->extension && !symbol && !strchr("xKe", conversion->extension))) {
		g_string_append(state->out, cursor_read_string(&state->arguments));
		return;
	}

	const uint64_t address = read_number(state, machine->long_size);
	uint64_t offset = 0;
	const char *name = symbol ? machine->symbol(machine->data, address, &offset) : NULL;

	conversion_append_pointer(state->out, conversion, address, name, (int64_t)offset);
}

static bool append_conversion(struct printk_expansion *state, struct printf_conversion *conversion)
{
	const size_t size = conversion_get_size(conversion, state->machine->long_size);

	if (conversion->takes_width)
		conversion_set_width(conversion, (int32_t)read_number(state, 4));
	if (conversion->takes_precision)
		conversion_set_precision(conversion, (int32_t)read_number(state, 4));
	if (conversion->letter == '%')
		g_string_append_c(state->out, '%');
	else if (conversion->letter == 's')
		append_string(state, conversion);
	else if (conversion->letter == 'p')
		append_pointer(state, conversion);
	else if (conversion_is_number(conversion))
		conversion_append_number(state->out, conversion, read_number(state, size), size);
	else
		return false;
	return !state->arguments.overrun;
}

bool printk_expand(GString *out, const char *format, struct cursor arguments,
		   const struct printk_machine *machine)
{
	struct printk_expansion state = { out, arguments.position, arguments, machine };

	for (struct printf_conversion next; conversion_find_next(format, &next);
	     format = next.end) {
		g_string_append_len(out, format, next.start - format);
		if (!append_conversion(&state, &next))
			return false;
	}
	g_string_append(out, format);
	return true;
}
