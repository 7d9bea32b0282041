/*
 * Parses the field lines of a format file, such as
 *
 * field:char prev_comm[16]; offset:8; size:16; signed:0;
 *
 * libtraceevent's parser is not used: it rejects types that modules and user_events write,
 * evaluates expressions from the file without limits, and keeps global state.
 */
#include "formats/tracepoint/event_format.h"

#include "formats/format_limits.h"
#include "formats/tracepoint/print_hints.h"

#include <stdlib.h>

#define MAX_FIELD_END (1 << 24)

static bool is_word_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool is_name_char(char c)
{
	return g_ascii_isalnum(c) || c == '_';
}

static bool has_word(const char *text, const char *word)
{
	const size_t size = strlen(word);

	for (const char *position = strstr(text, word); position;
	     position = strstr(position + 1, word)) {
		if ((position == text || !is_name_char(position[-1])) &&
		    !is_name_char(position[size]))
			return true;
	}
	return false;
}

/* For arrays whose declaration has no length. An unknown `type` is read as bytes. */
static uint8_t get_element_size(const char *type, uint8_t long_size)
{
	static const struct {
		uint8_t size;
		const char *words[7];
	} types[] = {
		{ 8, { "u64", "s64", "__u64", "__s64", "uint64_t", "int64_t", "long long" } },
		{ 0, { "long", "size_t", "cpumask_t" } },
		{ 2, { "u16", "s16", "__u16", "__s16", "uint16_t", "int16_t", "short" } },
		{ 4, { "u32", "s32", "__u32", "__s32", "uint32_t", "int32_t", "int" } },
	};

	if (strchr(type, '*'))
		return long_size;
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		for (size_t j = 0; j < G_N_ELEMENTS(types[i].words) && types[i].words[j]; j++) {
			if (has_word(type, types[i].words[j]))
				return types[i].size ? types[i].size : long_size;
		}
	}
	return 1;
}

/* Returns the number after `key` in `line`, or -1. */
static int64_t parse_number_after(const char *line, const char *key)
{
	const char *position = strstr(line, key);

	if (!position)
		return -1;
	position += strlen(key);
	position += strspn(position, " \t");
	return g_ascii_isdigit(*position) ? g_ascii_strtoll(position, NULL, 10) : -1;
}

/*
 * Removes the name and any array brackets from `declaration`, which leaves the type. `*length` is
 * -1 without brackets, and 0 if they do not contain a number.
 */
static char *split_field_name(char *declaration, int64_t *length)
{
	char *end = declaration + strlen(g_strstrip(declaration));

	*length = -1;
	while (end > declaration && end[-1] == ']') {
		char *open = memrchr(declaration, '[', end - declaration), *after;

		if (!open)
			break;

		const int64_t number = g_ascii_strtoll(open + 1, &after, 0);

		*length = *length < 0 && *after == ']' && number > 0 ? number : 0;
		for (end = open; end > declaration && end[-1] == ' ';)
			end--;
	}

	char *start = end;

	while (start > declaration && !strchr(" \t*]", start[-1]))
		start--;

	char *name = g_utf8_make_valid(start, end - start);

	*start = '\0';
	return name;
}

static void classify_field(struct field *field, const char *type, int64_t length, uint8_t long_size)
{
	const bool pointer = strchr(type, '*');
	const bool characters = has_word(type, "char") && !has_word(type, "unsigned");

	if (has_word(type, "__data_loc") && strstr(type, "char[][")) {
		field->type = FIELD_TEXTS;
		field->element_size = sizeof(uint32_t);
		return;
	}
	/* Synthetic events give each field 8 bytes, of which a __data_loc uses the first 4. */
	if (has_word(type, "__data_loc") && field->size == 8)
		field->size = 4;
	if (has_word(type, "__data_loc") && (field->size == 4 || field->size == 2))
		field->storage = STORAGE_DATA_LOC;
	else if (has_word(type, "__rel_loc") && field->size == 4)
		field->storage = STORAGE_REL_LOC;
	else if (!field->size)
		field->storage = STORAGE_TAIL;

	if (field->storage == STORAGE_FIXED && length < 0 && !strchr(type, '[') &&
	    is_word_size(field->size)) {
		field->type = FIELD_INTEGER;
		field->element_size = field->size;
		field->is_address = pointer;
		field->is_string_pointer = pointer && characters;
		return;
	}
	field->type = characters && !pointer ? FIELD_TEXT : FIELD_ARRAY;
	field->element_size = get_element_size(type, long_size);
	if (field->storage != STORAGE_FIXED || field->type == FIELD_TEXT)
		return;
	if (length > 0 && field->size % length == 0 && is_word_size(field->size / length))
		field->element_size = field->size / length;
	else if (field->size % field->element_size)
		field->element_size = 1;
}

/* Kernels before 2.6.32 omit the `signed:` attribute. */
static bool is_signed_type(const char *type)
{
	return !has_word(type, "unsigned") && !strchr(type, '*') &&
	       (has_word(type, "int") || has_word(type, "long") || has_word(type, "pid_t"));
}

static bool parse_field(char *line, uint8_t long_size, struct field *field, GError **error)
{
	char *declaration = strchr(line, ':'), *rest = strchr(line, ';');

	if (!declaration || !rest || rest < declaration)
		return fail(error, "a field has no declaration");
	*rest++ = '\0';
	declaration++;

	const int64_t offset = parse_number_after(rest, "offset:"),
		      size = parse_number_after(rest, "size:");
	const int64_t sign = parse_number_after(rest, "signed:");
	int64_t length;

	if (offset < 0 || size < 0 || offset > MAX_FIELD_END || size > MAX_FIELD_END)
		return fail(error, "a field has no valid offset and size");

	g_autofree char *name = split_field_name(declaration, &length);

	if (!*name || strlen(name) > MAX_NAME_SIZE)
		return fail(error, "a field's name is empty or over %d bytes", MAX_NAME_SIZE);
	*field = (struct field){
		.name = g_steal_pointer(&name),
		.offset = offset,
		.size = size,
		.is_signed = sign < 0 ? is_signed_type(declaration) : sign > 0,
	};
	classify_field(field, declaration, length, long_size);
	return true;
}

static bool add_field(struct event_format *format, char *line, uint8_t long_size, GError **error)
{
	const size_t count = format->field_count;

	if (count == MAX_FIELDS)
		return fail(error, "more than the limit of %d fields", MAX_FIELDS);
	format->fields = g_renew(struct field, format->fields, count + 1);

	struct field *field = &format->fields[count];

	if (!parse_field(line, long_size, field, error))
		return false;
	field->is_common =
		g_str_has_prefix(field->name, "common_") && (!count || field[-1].is_common);
	format->fixed_size = MAX(format->fixed_size, field->offset + field->size);
	format->field_count++;
	return true;
}

static bool parse_lines(struct event_format *format, uint8_t long_size, GError **error)
{
	const char *print = strstr(format->text, "\nprint fmt:");
	g_autofree char *head = g_strndup(format->text, print ? (size_t)(print - format->text)
							      : strlen(format->text));
	char *state = NULL;

	for (char *line = strtok_r(head, "\n", &state); line; line = strtok_r(NULL, "\n", &state)) {
		g_strstrip(line);
		if (g_str_has_prefix(line, "field")) {
			if (!add_field(format, line, long_size, error))
				return false;
		} else if (g_str_has_prefix(line, "ID:")) {
			format->id = (uint32_t)parse_number_after(line, "ID:");
		} else if (!format->name && strstr(line, "name:")) {
			format->name = g_utf8_make_valid(g_strchug(strchr(line, ':') + 1), -1);
		}
	}
	if (print)
		print_hints_apply(format->fields, format->field_count, print);
	return true;
}

struct event_format *event_format_parse(const char *system, struct bytes text, uint8_t long_size,
					GError **error)
{
	if (text.size > MAX_FORMAT_SIZE) {
		fail(error, "larger than the limit of %d MiB", MAX_FORMAT_SIZE >> 20);
		return NULL;
	}

	g_autoptr(EventFormat) format = g_new0(struct event_format, 1);

	format->system = g_utf8_make_valid(system, -1);
	format->text = text.size ? g_strndup((const char *)text.data, text.size) : g_strdup("");
	if (!parse_lines(format, long_size, error))
		return NULL;
	if (strlen(system) > MAX_NAME_SIZE ||
	    (format->name && strlen(format->name) > MAX_NAME_SIZE)) {
		fail(error, "a name is over the limit of %d bytes", MAX_NAME_SIZE);
		return NULL;
	}
	format->flags = event_format_find_field(format, "common_flags", FIELD_INTEGER);
	format->preempt_count =
		event_format_find_field(format, "common_preempt_count", FIELD_INTEGER);
	format->pid = event_format_find_field(format, "common_pid", FIELD_INTEGER);
	return g_steal_pointer(&format);
}

void event_format_destroy(struct event_format *format)
{
	if (!format)
		return;
	for (size_t i = 0; i < format->field_count; i++)
		g_free(format->fields[i].name);
	g_free(format->fields);
	g_free(format->system);
	g_free(format->name);
	g_free(format->text);
	g_free(format);
}

const struct field *event_format_find_field(const struct event_format *format, const char *name,
					    enum field_type type)
{
	for (size_t i = 0; format && i < format->field_count; i++) {
		if (format->fields[i].type == type && !strcmp(format->fields[i].name, name))
			return &format->fields[i];
	}
	return NULL;
}
