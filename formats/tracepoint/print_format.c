#include "formats/tracepoint/print_format.h"

#include "base/text.h"
#include "formats/tracepoint/c_tokens.h"
#include "formats/tracepoint/expression_parser.h"
#include "formats/tracepoint/print_segment.h"

/* Bounds the output, since a format may print one long field repeatedly. */
#define MAX_TEXT_SIZE (1 << 20)

struct print_format {
	char *pattern;
	GArray *segments;
	GPtrArray *nodes;
};

static const struct expression *parse_argument(struct expression_parser *parser, bool by_address)
{
	if (!c_accept_token(&parser->position, ","))
		return NULL;
	if (by_address)
		c_accept_token(&parser->position, "&");
	return expression_parse(parser);
}

static bool classify_pointer(struct print_segment *segment, bool big_endian)
{
	const struct printf_conversion *conversion = &segment->conversion;
	const char *start = strchr(conversion->qualifier_start, 'p') + 1;
	g_autofree char *extension = g_strndup(start, conversion->end - start);

	if (conversion_is_symbol(conversion)) {
		segment->type = SEGMENT_SYMBOL;
	} else if (!*extension || strchr("xK", *extension)) {
		segment->type = SEGMENT_POINTER;
	} else if (print_helper_supports_extension(extension)) {
		segment->type = SEGMENT_POINTEE;
		segment->helper = print_helper_create(HELPER_POINTER, extension, big_endian);
	}
	return segment->type != SEGMENT_LITERAL;
}

static bool parse_segment(struct print_segment *segment, struct expression_parser *parser)
{
	const struct printf_conversion *conversion = &segment->conversion;

	if (conversion->letter == '%') {
		segment->literal_size++;
		return true;
	}
	segment->size = conversion_get_size(conversion, parser->long_size);
	if (conversion->letter == 's')
		segment->type = SEGMENT_TEXT;
	else if (conversion_is_number(conversion))
		segment->type = SEGMENT_NUMBER;
	else if (conversion->letter != 'p' || !classify_pointer(segment, parser->big_endian))
		return false;
	if (conversion->takes_width) {
		segment->width = parse_argument(parser, false);
		if (!segment->width)
			return false;
	}
	if (conversion->takes_precision) {
		segment->precision = parse_argument(parser, false);
		if (!segment->precision)
			return false;
	}
	segment->argument = parse_argument(parser, segment->type == SEGMENT_POINTEE);
	return segment->argument != NULL;
}

static bool parse_segments(struct print_format *print, struct expression_parser *parser)
{
	for (const char *position = print->pattern; *position;) {
		struct print_segment segment = { position };
		const bool has_conversion = conversion_find_next(position, &segment.conversion);

		segment.literal_size = has_conversion
					       ? (size_t)(segment.conversion.start - position)
					       : strlen(position);
		position =
			has_conversion ? segment.conversion.end : position + segment.literal_size;

		const bool parsed = !has_conversion || parse_segment(&segment, parser);

		g_array_append_val(print->segments, segment);
		if (!parsed)
			return false;
	}
	return !c_peek_char(&parser->position) || *parser->position == ',';
}

/* For bprint, the import has already expanded the binary arguments into `buf`. */
static const char *get_print_source(const struct event_format *format)
{
	static const char label[] = "\nprint fmt:";
	const char *line = strstr(format->text, label);

	if (!strcmp(format->system, "ftrace") && !g_strcmp0(format->name, "bprint"))
		return "\"%ps: %s\", REC->ip, REC->buf";
	return line ? line + strlen(label) : "";
}

struct print_format *print_format_create(const struct event_format *format, uint8_t long_size,
					 bool big_endian)
{
	struct print_format *print = g_new(struct print_format, 1);
	struct expression_parser parser = { get_print_source(format), format, long_size, big_endian,
					    expression_nodes_create() };

	print->nodes = parser.nodes;
	print->segments = g_array_new(FALSE, FALSE, sizeof(struct print_segment));
	print->pattern = c_parse_string(&parser.position);
	if (!print->pattern || !parse_segments(print, &parser))
		g_clear_pointer(&print, print_format_destroy);
	return print;
}

void print_format_destroy(struct print_format *print)
{
	if (!print)
		return;
	for (size_t i = 0; i < print->segments->len; i++)
		print_helper_destroy(
			g_array_index(print->segments, struct print_segment, i).helper);
	g_array_unref(print->segments);
	g_ptr_array_unref(print->nodes);
	g_free(print->pattern);
	g_free(print);
}

/*
 * Prefers the field's stored symbol, which was valid at the event's time and avoids loading
 * kallsyms.
 */
static void append_symbol(GString *out, const struct print_segment *segment,
			  const struct printf_conversion *conversion, uint64_t address,
			  const struct print_record *record)
{
	const struct field_value *value = expression_get_field(segment->argument, record);
	const bool named = value && record->format->fields[value - record->values].is_symbol;
	const char *name = named ? value->name : NULL;
	int64_t shown_offset = -1;

	if (!named || (name && g_ascii_isupper(conversion->extension))) {
		uint64_t offset;
		const char *found =
			record->machine->symbol(record->machine->data, address, &offset);

		if (found && (!named || !strcmp(found, name))) {
			name = found;
			shown_offset = (int64_t)offset;
		}
	}
	conversion_append_pointer(out, conversion, address, name, shown_offset);
}

static bool append_pointee(GString *out, const struct print_segment *segment,
			   const struct printf_conversion *conversion,
			   const struct print_record *record)
{
	uint8_t scratch[8];
	struct bytes data = expression_get_bytes(segment->argument, record, scratch);

	if (conversion->extension == 'h')
		data.size =
			MIN(data.size,
			    conversion->width || segment->width ? (size_t)conversion->width : 1);
	if (data.data)
		print_helper_append_bytes(out, segment->helper, data, 1);
	else
		g_string_append_c(out, '?');
	return data.data;
}

static bool append_scalar(GString *out, const struct print_segment *segment,
			  const struct printf_conversion *conversion,
			  const struct print_record *record)
{
	const struct number number = expression_evaluate(segment->argument, record);
	const uint64_t address = number.value & UINT64_MAX >> (64 - 8 * record->machine->long_size);

	if (number.is_unknown)
		g_string_append_c(out, '?');
	else if (segment->type == SEGMENT_NUMBER)
		conversion_append_number(out, conversion, number.value, segment->size);
	else if (segment->type == SEGMENT_POINTER)
		conversion_append_pointer(out, conversion, address, NULL, 0);
	else
		append_symbol(out, segment, conversion, address, record);
	return !number.is_unknown;
}

/* Returns false if the value is unknown, and was printed as ?. */
static bool append_conversion(GString *out, const struct print_segment *segment,
			      const struct print_record *record)
{
	struct printf_conversion conversion = segment->conversion;
	const size_t start = out->len;

	if (segment->width)
		conversion_set_width(&conversion,
				     (int32_t)expression_evaluate(segment->width, record).value);
	if (segment->precision)
		conversion_set_precision(
			&conversion,
			(int32_t)expression_evaluate(segment->precision, record).value);
	if (segment->type == SEGMENT_POINTEE)
		return append_pointee(out, segment, &conversion, record);
	if (segment->type != SEGMENT_TEXT)
		return append_scalar(out, segment, &conversion, record);

	const bool known = expression_append_text(out, segment->argument, record);

	conversion_apply_width(out, &conversion, start);
	return known;
}

void print_format_append(GString *out, const struct print_format *print,
			 const struct print_record *record)
{
	const size_t start = out->len;

	for (size_t i = 0; i < print->segments->len && out->len - start < MAX_TEXT_SIZE; i++) {
		const struct print_segment *segment =
			&g_array_index(print->segments, struct print_segment, i);

		text_commit(out, mempcpy(text_reserve(out, segment->literal_size), segment->literal,
					 segment->literal_size));
		if (segment->type != SEGMENT_LITERAL)
			append_conversion(out, segment, record);
	}
	while (out->len > start && out->str[out->len - 1] == '\n')
		g_string_truncate(out, out->len - 1);
}

static ptrdiff_t count_open_brackets(const struct print_segment *segment)
{
	ptrdiff_t count = 0;

	for (size_t i = 0; i < segment->literal_size; i++)
		count +=
			!!strchr("([{", segment->literal[i]) - !!strchr(")]}", segment->literal[i]);
	return count;
}

/* Omits the padding that aligns a column. The width of %ph is a number of bytes. */
static bool append_unpadded(GString *out, const struct print_segment *segment,
			    const struct print_record *record)
{
	struct print_segment unpadded = *segment;

	if (segment->type != SEGMENT_POINTEE && !segment->conversion.zero) {
		unpadded.width = NULL;
		unpadded.conversion.width = 0;
	}
	return append_conversion(out, &unpadded, record);
}

bool print_format_append_field(GString *out, const struct print_format *print, const char *name,
			       const struct print_record *record)
{
	const size_t start = out->len;
	ptrdiff_t open_brackets = 0;
	struct print_item item;

	if (!print_item_find(print->segments, record->format, name, &item))
		return false;
	if (print_segment_has_hex_prefix(item.first))
		g_string_append(out, "0x");
	for (const struct print_segment *segment = item.first; segment <= item.last; segment++) {
		if (segment != item.first) {
			g_string_append_len(out, segment->literal, (gssize)segment->literal_size);
			open_brackets += count_open_brackets(segment);
		}
		if (!append_unpadded(out, segment, record) || out->len - start > MAX_TEXT_SIZE)
			return false;
	}

	/* Completes an item such as "%d (%s)". */
	const char *rest = item.last->conversion.end;

	g_string_append_len(out, rest, CLAMP(open_brackets, 0, (ptrdiff_t)strspn(rest, ")]}")));
	return true;
}
