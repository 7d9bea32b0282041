#include "import/field_decoder.h"

#include "base/text.h"

/* Fields may overlap, so without a limit a short record could produce an arbitrarily large row. */
#define MAX_TEXT_PER_ROW (4 << 20)

enum step_action {
	STEP_INTEGER,
	STEP_TEXT,
	STEP_LINE,	     /* text without the newline that ftrace puts after a message */
	STEP_FETCHED_STRING, /* NULL if the probe could not read it */
	STEP_BLOB,
	STEP_ARRAY,
	STEP_TEXTS,
	STEP_MESSAGE, /* trace_printk's binary arguments */
	STEP_SYMBOL,
	STEP_STRING, /* the constant string at a pointer */
};

struct field_step {
	enum step_action action;
	unsigned int column;
	const struct field *field;
	const struct field *message_format;
};

static void add_step(struct field_plan *plan, enum step_action action, const struct field *field,
		     unsigned int column)
{
	plan->steps[plan->count++] =
		(struct field_step){ .action = action, .column = column, .field = field };
}

static bool is_fetched_string(const struct event_format *format, const struct field *field)
{
	const bool is_probe = event_format_find_field(format, "__probe_ip", FIELD_INTEGER) ||
			      event_format_find_field(format, "__probe_func", FIELD_INTEGER);

	return field->type == FIELD_TEXT && field->storage == STORAGE_DATA_LOC &&
	       (is_probe || field->is_fetched_string);
}

static void add_field_step(struct field_plan *plan, const struct field *field,
			   struct layout *layout)
{
	const bool is_ftrace = !strcmp(plan->format->system, "ftrace");
	const struct field *message_format =
		event_format_find_field(plan->format, "fmt", FIELD_INTEGER);
	enum step_action action = STEP_ARRAY;
	enum column_type type = COLUMN_TEXT;

	if (field->type == FIELD_INTEGER) {
		action = STEP_INTEGER;
		type = field->is_address ? COLUMN_ADDRESS : COLUMN_INTEGER;
	} else if (is_ftrace && message_format && field->storage == STORAGE_TAIL) {
		action = STEP_MESSAGE;
	} else if (field->is_blob) {
		action = STEP_BLOB;
		type = COLUMN_BLOB;
	} else if (is_fetched_string(plan->format, field)) {
		action = STEP_FETCHED_STRING;
	} else if (field->type == FIELD_TEXT) {
		action = is_ftrace ? STEP_LINE : STEP_TEXT;
	} else if (field->type == FIELD_TEXTS) {
		action = STEP_TEXTS;
	}
	add_step(plan, action, field, layout_add_visible(layout, FIELD_PREFIX, field->name, type));
	plan->steps[plan->count - 1].message_format = message_format;
}

static void add_derived_step(struct field_plan *plan, const struct field *field,
			     struct layout *layout)
{
	g_autofree char *name =
		g_strconcat(field->name, field->is_symbol ? "_symbol" : "_text", NULL);

	if (field->is_symbol || field->is_string_pointer)
		add_step(plan, field->is_symbol ? STEP_SYMBOL : STEP_STRING, field,
			 layout_add_visible(layout, NAME_PREFIX, name, COLUMN_INTEGER));
}

void field_plan_init(struct field_plan *plan, const struct event_format *format,
		     struct layout *layout)
{
	*plan = (struct field_plan){ format, g_new(struct field_step, 2 * format->field_count) };
	for (size_t i = 0; i < format->field_count; i++) {
		if (!format->fields[i].is_common)
			add_field_step(plan, &format->fields[i], layout);
	}
	/* Derived columns come last, so that a field keeps its name in case of a conflict. */
	for (size_t i = 0; i < format->field_count; i++) {
		if (!format->fields[i].is_common)
			add_derived_step(plan, &format->fields[i], layout);
	}
}

void field_plan_deinit(struct field_plan *plan)
{
	g_free(plan->steps);
}

void fields_set_array(struct importer *importer, const struct field *field, struct bytes data,
		      struct row row, unsigned int column)
{
	const bool big_endian = importer->recording->big_endian;
	const size_t count = data.size / field->element_size;
	GString *text = bulk_get_text_buffer(importer->bulk);
	const size_t start = text->len;
	char *position = text_reserve(text, count * (DECIMAL_MAX + 1) + 2);

	*position++ = '[';
	for (size_t i = 0; i < count; i++) {
		position = format_decimal(
			position,
			field_get_element(field, data.data + i * field->element_size, big_endian));
		*position++ = ',';
	}
	position -= count > 0;
	*position++ = ']';
	text_commit(text, position);
	row_end_text(importer->bulk, row, column, start);
}

/* A faulted fetch has length 0, whereas "" has length 1. Some kernels store "(fault)" instead. */
static bool is_unreadable(struct bytes string)
{
	static const char marker[] = "(fault)";

	return !string.size ||
	       (string.size == sizeof(marker) && !memcmp(string.data, marker, sizeof(marker)));
}

static void set_texts(struct importer *importer, const struct field_step *step, struct bytes raw,
		      struct row row)
{
	const struct field *array = step->field;
	struct field element = { .storage = STORAGE_DATA_LOC, .size = array->element_size };
	GString *text = bulk_get_text_buffer(importer->bulk);
	const size_t start = text->len;

	g_string_append_c(text, '[');
	for (uint32_t position = 0; position + element.size <= array->size;
	     position += element.size) {
		element.offset = array->offset + position;

		const struct bytes string =
			field_get_bytes(&element, raw, importer->recording->big_endian);
		const char *data = (const char *)string.data;

		if (position)
			g_string_append_c(text, ',');
		if (!is_unreadable(string) && text->len - start < MAX_TEXT_PER_ROW)
			text_append_json(text, data, strnlen(data, string.size));
		else
			g_string_append(text, "null");
	}
	g_string_append_c(text, ']');
	row_end_text(importer->bulk, row, step->column, start);
}

static int64_t intern_symbol_name(struct field_decoder *decoder, uint64_t address)
{
	struct importer *importer = decoder->importer;
	const size_t slot = (address * 0x9e3779b97f4a7c15U >> 32) % SYMBOL_CACHE_SIZE;

	if (decoder->generation != ksyms_get_generation(importer->ksyms)) {
		decoder->generation = ksyms_get_generation(importer->ksyms);
		memset(decoder->symbols, 0, sizeof(decoder->symbols));
	}
	if (decoder->symbols[slot].address != address) {
		importer->wants_kernel_names = true;
		decoder->symbols[slot].address = address;
		decoder->symbols[slot].name = trace_writer_intern_name(
			importer->writer, ksyms_find(importer->ksyms, address).name);
	}
	return decoder->symbols[slot].name;
}

static void set_line(struct importer *importer, struct row row, unsigned int column,
		     const char *text, size_t size)
{
	row_set_bytes(importer->bulk, row, column, text, size - (size && text[size - 1] == '\n'));
}

static const char *find_message_symbol(const void *ksyms, uint64_t address, uint64_t *offset)
{
	const struct ksym symbol = ksyms_find(ksyms, address);

	*offset = address - symbol.start;
	return symbol.name;
}

static void set_message(struct importer *importer, const struct field_step *step, struct bytes raw,
			struct bytes arguments, struct row row)
{
	struct recording *recording = importer->recording;
	const char *format = printk_strings_find(
		&recording->printk, importer->boot_map,
		field_get_integer(step->message_format, raw, recording->big_endian, 0));
	const struct printk_machine machine = { recording->long_size, find_message_symbol,
						importer->ksyms };
	g_autoptr(GString) text = g_string_new(NULL);

	if (format &&
	    printk_expand(text, format,
			  cursor_from_buffer(arguments.data, arguments.size, recording->big_endian),
			  &machine)) {
		set_line(importer, row, step->column, text->str, text->len);
		return;
	}
	fields_set_array(importer, step->field, arguments, row, step->column);
	diagnostics_add(&recording->diagnostics, DIAGNOSTIC_PRINTK, 1,
			"trace_printk messages %s, so they show their packed arguments",
			format ? "do not fit their format" : "have no format in the recording");
}

static void decode_bytes(struct importer *importer, const struct field_step *step, struct bytes raw,
			 struct bytes data, struct row row)
{
	const char *text = (const char *)data.data;

	if (step->action == STEP_FETCHED_STRING && is_unreadable(data))
		return;
	if (step->action == STEP_TEXT || step->action == STEP_FETCHED_STRING)
		row_set_bytes(importer->bulk, row, step->column, text, strnlen(text, data.size));
	else if (step->action == STEP_LINE)
		set_line(importer, row, step->column, text, strnlen(text, data.size));
	else if (step->action == STEP_BLOB)
		row_set_blob(importer->bulk, row, step->column, data.data, data.size);
	else if (step->action == STEP_ARRAY)
		fields_set_array(importer, step->field, data, row, step->column);
	else if (step->action == STEP_TEXTS)
		set_texts(importer, step, raw, row);
	else
		set_message(importer, step, raw, data, row);
}

static int64_t intern_derived_name(struct field_decoder *decoder, enum step_action action,
				   uint64_t address)
{
	struct importer *importer = decoder->importer;

	if (action == STEP_SYMBOL)
		return intern_symbol_name(decoder, address);
	return trace_writer_intern_name(
		importer->writer,
		printk_strings_find(&importer->recording->printk, importer->boot_map, address));
}

void fields_decode(struct field_decoder *decoder, struct field_plan *plan, struct bytes raw,
		   struct row row)
{
	struct importer *importer = decoder->importer;
	const bool big_endian = importer->recording->big_endian;
	const GString *text = bulk_get_text_buffer(importer->bulk);
	const size_t text_limit = text->len + MAX_TEXT_PER_ROW;
	bool is_short = false;

	for (size_t i = 0; i < plan->count; i++) {
		const struct field_step *step = &plan->steps[i];
		const struct bytes data = field_get_bytes(step->field, raw, big_endian);

		if (!data.data || text->len > text_limit)
			is_short = true;
		else if (step->action == STEP_INTEGER)
			row_set(row, step->column,
				field_get_element(step->field, data.data, big_endian));
		else if (step->action < STEP_SYMBOL)
			decode_bytes(importer, step, raw, data, row);
		else
			row_set_unless(
				row, step->column,
				intern_derived_name(decoder, step->action,
						    load_uint(data.data, data.size, big_endian)),
				0);
	}
	plan->short_records += is_short;
}
