#include "store/read/stored_record.h"

/* Returns the scan index of the next column after `*position` with `prefix`, or -1. */
static int find_next_column(const struct layout *layout, const char *prefix, size_t *position)
{
	while (++*position < layout->columns->len) {
		if (g_str_has_prefix(layout_get_column(layout, *position)->name, prefix))
			return SCANNED(*position);
	}
	return -1;
}

/* Columns are matched to fields by order, since conflicting names get a numeric suffix. */
static bool find_sources(struct stored_record *record, const struct layout *layout)
{
	size_t fields = AT_CTX, names = AT_CTX;

	for (size_t i = 0; i < record->format->field_count; i++) {
		const struct field *field = &record->format->fields[i];
		struct field_source *source = &record->sources[i];

		source->column = source->name_column = -1;
		if (field->is_common)
			continue;
		source->column = find_next_column(layout, FIELD_PREFIX, &fields);
		if (field->is_symbol || field->is_string_pointer)
			source->name_column = find_next_column(layout, NAME_PREFIX, &names);
		if (source->column < 0)
			return false;
		if (field->type == FIELD_ARRAY)
			source->bytes = g_byte_array_sized_new(8);
	}
	return true;
}

bool stored_record_init(struct stored_record *record, const struct trace *trace,
			const struct stored_type *type)
{
	*record = (struct stored_record){ .big_endian = trace->big_endian };
	if (!type->format || !type->system)
		return false;
	record->format = event_format_parse(type->system, bytes_from_string(type->format),
					    trace->long_size, NULL);
	if (!record->format)
		return false;
	record->values = g_new0(struct field_value, record->format->field_count);
	record->sources = g_new0(struct field_source, record->format->field_count);

	/* The import stores a trace_printk's formatted message in place of its arguments. */
	for (size_t i = 0; i < record->format->field_count; i++) {
		struct field *field = &record->format->fields[i];

		if (field->storage == STORAGE_TAIL && !strcmp(type->system, "ftrace") &&
		    event_format_find_field(record->format, "fmt", FIELD_INTEGER))
			field->type = FIELD_TEXT;
	}
	return find_sources(record, type->layout);
}

void stored_record_deinit(struct stored_record *record)
{
	for (size_t i = 0; record->format && i < record->format->field_count; i++)
		g_clear_pointer(&record->sources[i].bytes, g_byte_array_unref);
	event_format_destroy(record->format);
	g_free(record->values);
	g_free(record->sources);
}

static struct bytes pack_array(GByteArray *bytes, const char *json, size_t length,
			       size_t element_size, bool big_endian)
{
	size_t size = 0;

	g_byte_array_set_size(bytes, length / 2 * element_size + 1);
	for (const char *position = json; *position && position[1] && position[1] != ']';
	     size += element_size) {
		const bool negative = *++position == '-';
		const char *digits = position += negative;
		uint64_t value = 0;

		for (; g_ascii_isdigit(*position); position++)
			value = 10 * value + (*position - '0');
		if (position == digits)
			break;
		store_uint(bytes->data + size, element_size, negative ? -value : value, big_endian);
	}
	return (struct bytes){ bytes->data, size };
}

static struct field_value read_common_field(const struct event_format *format,
					    const struct field *field, const struct scan_row *row)
{
	if (field == format->pid)
		return (struct field_value){ true, row->task->thread->tid };
	if (field == format->flags)
		return (struct field_value){ true, row->context.flags };
	return (struct field_value){ field == format->preempt_count, row->context.preempt_count };
}

static struct field_value read_event_field(const struct stored_record *record,
					   const struct field *field,
					   const struct field_source *source,
					   const struct scan_row *row)
{
	if (field->type == FIELD_INTEGER) {
		const int64_t integer = scan_get_integer(row, source->column);

		return (struct field_value){ integer || !scan_is_null(row, source->column),
					     integer };
	}

	if (field->is_blob) {
		const struct bytes blob = scan_blob(row, source->column);

		return (struct field_value){ .known = blob.data != NULL, .bytes = blob };
	}

	const char *text = scan_get_text(row, source->column);

	/* Format version 1 stored some binary arrays as text, truncated at the first NUL. */
	if (!text || (field->type == FIELD_ARRAY && *text != '['))
		return (struct field_value){ false };
	if (field->type != FIELD_ARRAY)
		return (struct field_value){ true,
					     .bytes = { (const uint8_t *)text, strlen(text) } };
	return (struct field_value){ true,
				     .bytes = pack_array(source->bytes, text, strlen(text),
							 field->element_size, record->big_endian) };
}

void stored_record_read(struct stored_record *record, const struct scan_row *row,
			struct stack_table *names)
{
	const struct event_format *format = record->format;

	for (size_t i = 0; i < format->field_count; i++) {
		const struct field_source *source = &record->sources[i];
		struct field_value *value = &record->values[i];

		*value = source->column < 0
				 ? read_common_field(format, &format->fields[i], row)
				 : read_event_field(record, &format->fields[i], source, row);
		if (source->name_column >= 0)
			value->name = stack_table_get_name(
				names, scan_get_integer(row, source->name_column));
	}
}
