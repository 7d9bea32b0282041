/* Pairs the conversions of a print format with its arguments, without parsing the expressions. */
#include "formats/tracepoint/print_hints.h"

#include "formats/tracepoint/printf_conversion.h"

#define NAME_CHARS "_0123456789" G_CSET_a_2_z G_CSET_A_2_Z

struct field_list {
	struct field *fields;
	size_t count;
};

/* Returns the position after the literal whose opening quote is at `position`. */
static const char *skip_literal(const char *position)
{
	const char quote = *position++;

	while (*position && *position != quote)
		position += position[0] == '\\' && position[1] ? 2 : 1;
	return *position ? position + 1 : position;
}

/* Returns the text up to the next comma outside brackets and literals, and advances `*text`. */
static char *read_argument(const char **text)
{
	const char *start = *text, *position = start;
	int depth = 0;

	while (*position && (*position != ',' || depth > 0)) {
		if (*position == '"' || *position == '\'') {
			position = skip_literal(position);
			continue;
		}
		depth += (strchr("([{", *position) != NULL) - (strchr(")]}", *position) != NULL);
		position++;
	}
	*text = *position ? position + 1 : position;
	return g_strndup(start, position - start);
}

/*
 * Finds the field whose name follows `marker` in `argument`. `*rest` is set to the end of the name.
 */
static struct field *find_field_after(const struct field_list *list, const char *argument,
				      const char *marker, const char **rest)
{
	const char *name = strstr(argument, marker);

	if (!name)
		return NULL;
	name += strlen(marker);

	const size_t size = strspn(name, NAME_CHARS);

	*rest = name + size;
	for (size_t i = 0; i < list->count; i++) {
		if (!strncmp(list->fields[i].name, name, size) && !list->fields[i].name[size])
			return &list->fields[i];
	}
	return NULL;
}

/* The first field whose contents `argument` reads, or NULL. */
static struct field *find_operand_field(const struct field_list *list, const char *argument)
{
	static const char *const markers[] = { "__get_str(",	       "__get_rel_str(",
					       "__get_dynamic_array(", "__get_rel_dynamic_array(",
					       "__get_sockaddr(",      "REC->" };
	const char *first_marker = NULL, *rest;

	for (size_t i = 0; i < G_N_ELEMENTS(markers); i++) {
		const char *found = strstr(argument, markers[i]);

		if (found && (!first_marker || found < strstr(argument, first_marker)))
			first_marker = markers[i];
	}
	return first_marker ? find_field_after(list, argument, first_marker, &rest) : NULL;
}

static void mark_binary(struct field *field)
{
	if (!field || field->type != FIELD_TEXT)
		return;
	field->type = FIELD_ARRAY;
	field->is_signed = false;
}

/* A char array that is passed to one of the kernel's byte printers may contain NULs. */
static void mark_helper_operands(const struct field_list *list, const char *print)
{
	static const struct {
		const char *call;
		unsigned int buffer_index; /* among its arguments */
	} helpers[] = {
		{ "__print_hex(", 0 },
		{ "__print_hex_str(", 0 },
		{ "__print_array(", 0 },
		{ "__print_hex_dump(", 4 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
		for (const char *position = print;
		     (position = strstr(position, helpers[i].call));) {
			position += strlen(helpers[i].call);
			for (unsigned int j = 0; j < helpers[i].buffer_index; j++)
				g_free(read_argument(&position));

			g_autofree char *buffer = read_argument(&position);

			mark_binary(find_operand_field(list, buffer));
		}
	}
}

static void mark_blobs(const struct field_list *list, const char *print)
{
	static const char call[] = "__print_dynamic_array(";

	for (const char *position = print; (position = strstr(position, call));) {
		struct field *field = find_field_after(list, position, call, &position);

		if (field && field->type == FIELD_TEXT)
			field->is_blob = true;
		mark_binary(field);
	}
}

/* The kernel uses %lx for addresses, but also for flags and sizes, so the field's name decides. */
static bool field_is_named_as_address(const struct field *field)
{
	static const char *const words[] = { "ip",     "pc",   "rip",	  "sp",	 "site",  "caller",
					     "func",   "fn",   "handler", "brk", "start", "end",
					     "vstart", "vend", "va",	  "gva", "hva",	  "iova",
					     "pa",     "gpa",  "hpa",	  NULL };
	static const char *const endings[] = { "addr", "addr2", "address", "ptr" };
	g_auto(GStrv) parts = g_strsplit(field->name, "_", 0);
	const char *last = *parts ? parts[g_strv_length(parts) - 1] : "";

	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		if (g_str_has_suffix(last, endings[i]))
			return true;
	}
	return g_strv_contains(words, last);
}

static void apply_integer_hints(const struct field_list *list,
				const struct printf_conversion *conversion, const char *argument)
{
	const char *rest;
	struct field *field = find_field_after(list, argument, "REC->", &rest);

	if (!field || field->type != FIELD_INTEGER || rest[strspn(rest, ") \t\r\n")])
		return;
	field->is_symbol |= conversion_is_symbol(conversion);
	field->is_address |=
		conversion->letter == 'p' ||
		(conversion->letter == 'x' && conversion_get_size(conversion, 8) == 8 &&
		 field_is_named_as_address(field));
}

static void apply_array_hints(const struct field_list *list,
			      const struct printf_conversion *conversion, const char *argument,
			      bool *shown_as_text, bool *shown_as_bytes)
{
	struct field *field = find_operand_field(list, argument);

	if (!field)
		return;
	/* %pI6, %pM, %pU, %ph and the like read a number of bytes, whatever their values. */
	if (conversion->extension && strchr("IiMmUhEb", conversion->extension))
		mark_binary(field);
	/* Every type of probe, and a system call, prints a fetched string in quotes. */
	if (g_str_has_prefix(conversion->start, "%s\\\"") && conversion->start[-1] == '"')
		field->is_fetched_string = true;
	(conversion->letter == 's' ? shown_as_text : shown_as_bytes)[field - list->fields] = true;
}

void print_hints_apply(struct field *fields, size_t field_count, const char *print)
{
	const struct field_list *list =
		&(struct field_list){ .fields = fields, .count = field_count };
	g_autofree bool *shown_as_text = g_new0(bool, list->count);
	g_autofree bool *shown_as_bytes = g_new0(bool, list->count);
	g_autofree char *pattern = read_argument(&print);
	struct printf_conversion conversion = { .end = pattern };

	mark_blobs(list, print);
	mark_helper_operands(list, print);
	while (*print && conversion_find_next(conversion.end, &conversion)) {
		if (conversion.letter == '%')
			continue;
		for (int i = 0; i < conversion.takes_width + conversion.takes_precision; i++)
			g_free(read_argument(&print));

		g_autofree char *argument = read_argument(&print);

		apply_integer_hints(list, &conversion, argument);
		apply_array_hints(list, &conversion, argument, shown_as_text, shown_as_bytes);
	}
	for (size_t i = 0; i < list->count; i++) {
		if (shown_as_bytes[i] && !shown_as_text[i])
			mark_binary(&list->fields[i]);
	}
}
