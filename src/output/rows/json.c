/* Rows as JSON objects keyed by column name, one per line: in an array, or as JSON Lines. */
#include "base/text.h"
#include "output/rows/row_writer.h"
#include "output/terminal.h"
#include "output/units.h"

#include <math.h>

static bool is_unescaped_ascii(const char *data, size_t size)
{
	bool unescaped = true;

	for (size_t i = 0; i < size; i++)
		unescaped &= data[i] >= ' ' && data[i] <= '~' && data[i] != '"' && data[i] != '\\';
	return unescaped;
}

static void append_string(GString *text, const char *data, size_t size)
{
	if (is_unescaped_ascii(data, size)) {
		g_string_append_c(text, '"');
		g_string_append_len(text, data, (gssize)size);
		g_string_append_c(text, '"');
		return;
	}

	/*
	 * JSON allows raw C1 controls and bidi marks. Their terminal escapes are also valid JSON.
	 */
	g_autoptr(GString) quoted = g_string_new(NULL);

	text_append_json(quoted, data, size);
	terminal_append(text, quoted->str, quoted->len);
}

void json_append_value(GString *text, const struct value *value, enum column_unit unit)
{
	if (value->type == VALUE_TEXT) {
		append_string(text, value->data, value->size);
	} else if (value->type == VALUE_NULL || (value->type == VALUE_REAL && isnan(value->real))) {
		g_string_append(text, "null");
	} else if (value->type == VALUE_REAL && isinf(value->real)) {
		g_string_append(text, value->real < 0 ? "-9e999" : "9e999");
	} else if (value->type == VALUE_BLOB) {
		g_string_append_c(text, '"');
		units_append_bytes(text, value->data, value->size);
		g_string_append_c(text, '"');
	} else if (value->type == VALUE_INTEGER && unit == UNIT_ADDRESS) {
		/* A string, since many parsers keep only 53 bits of a number. */
		g_string_append_c(text, '"');
		units_append_address(text, value->integer);
		g_string_append_c(text, '"');
	} else {
		units_append_exact(text, value, unit);
	}
}

/* A parser would drop a duplicate key, so the second "id" becomes "id:2". */
static char *create_unique_key(const char *name, GHashTable *used_keys)
{
	GString *key = g_string_new(NULL);

	append_string(key, name, strlen(name));

	const size_t prefix_length = key->len - 1;

	for (unsigned int n = 2; g_hash_table_contains(used_keys, key->str); n++) {
		g_string_truncate(key, prefix_length);
		g_string_append_printf(key, ":%u\"", n);
	}
	g_hash_table_add(used_keys, key->str);
	return g_string_free(key, false);
}

static void prepare_keys(struct row_writer *writer)
{
	g_autoptr(GHashTable) used_keys = g_hash_table_new(g_str_hash, g_str_equal);
	char **keys = g_new0(char *, writer->count + 1);

	for (size_t i = 0; i < writer->count; i++)
		keys[i] = create_unique_key(writer->columns[i].name, used_keys);
	writer->state = keys;
}

static void append_object(struct row_writer *writer, const struct value *values)
{
	GString *text = writer->out->text;
	char *const *keys = writer->state;

	g_string_append_c(text, '{');
	for (size_t i = 0; i < writer->count; i++) {
		if (i)
			g_string_append_c(text, ',');
		g_string_append(text, keys[i]);
		g_string_append_c(text, ':');
		json_append_value(text, &values[i], writer->columns[i].unit);
	}
	g_string_append_c(text, '}');
}

static void write_jsonl_row(struct row_writer *writer, const struct value *values)
{
	append_object(writer, values);
	g_string_append_c(writer->out->text, '\n');
}

static void write_json_row(struct row_writer *writer, const struct value *values)
{
	g_string_append(writer->out->text, writer->rows ? ",\n" : "[\n");
	append_object(writer, values);
}

static void close_json_array(struct row_writer *writer)
{
	g_string_append(writer->out->text, writer->rows ? "\n]\n" : "[]\n");
}

static void free_keys(void *keys)
{
	g_strfreev(keys);
}

const struct row_syntax jsonl_syntax = {
	.begin = prepare_keys,
	.row = write_jsonl_row,
	.free_state = free_keys,
};

const struct row_syntax json_syntax = {
	.begin = prepare_keys,
	.row = write_json_row,
	.end = close_json_array,
	.free_state = free_keys,
};
