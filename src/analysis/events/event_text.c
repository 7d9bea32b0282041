#include "analysis/events/event_text.h"

#include "analysis/events/trace_ksyms.h"
#include "base/text.h"
#include "formats/tracepoint/print_format.h"
#include "formats/tracepoint/printf_conversion.h"
#include "store/read/stored_record.h"

/* Formatting state of one event type. The print format is parsed at its first row. */
struct printer {
	bool ready;
	bool has_record;
	struct stored_record record;
	struct print_format *print;				 /* may be NULL */
	int stack_column, ip_column, frame_column, count_column; /* negative if there is none */
};

struct event_text {
	struct trace *trace;
	struct stack_table *names;
	struct printk_strings strings;
	struct printk_machine machine;
	const struct boot_map *boot_map; /* of the row being printed, or NULL */
	GPtrArray *printers;
	GError *failure;
};

static void printer_destroy(void *data)
{
	struct printer *printer = data;

	print_format_destroy(printer->print);
	stored_record_deinit(&printer->record);
	g_free(printer);
}

static const char *find_symbol(const void *data, uint64_t address, uint64_t *offset)
{
	struct event_text *texts = (struct event_text *)data;
	const struct ksyms *ksyms =
		texts->failure ? NULL : trace_get_ksyms(texts->trace, &texts->failure);
	const uint64_t relocated = boot_map_relocate(texts->boot_map, address);
	const struct ksym symbol = ksyms ? ksyms_find(ksyms, relocated) : (struct ksym){ 0 };

	*offset = relocated - symbol.start;
	return symbol.name;
}

struct event_text *event_text_create(struct trace *trace, GError **error)
{
	g_autoptr(EventText) texts = g_new0(struct event_text, 1);
	const char *strings = trace->printk_text ? trace->printk_text : "";

	texts->trace = trace;
	texts->machine = (struct printk_machine){ .long_size = trace->long_size,
						  .symbol = find_symbol,
						  .data = texts };
	texts->printers = g_ptr_array_new_with_free_func(printer_destroy);
	printk_strings_init(&texts->strings);
	printk_strings_parse(&texts->strings, bytes_from_string(strings));
	texts->names = stack_table_create(trace, error);
	return texts->names ? g_steal_pointer(&texts) : NULL;
}

void event_text_destroy(struct event_text *texts)
{
	if (!texts)
		return;
	g_ptr_array_unref(texts->printers);
	printk_strings_deinit(&texts->strings);
	stack_table_destroy(texts->names);
	g_clear_error(&texts->failure);
	g_free(texts);
}

static int find_scan_column(const struct layout *layout, const char *name)
{
	const struct layout_column *column = layout_find(layout, name);

	return column ? SCANNED(column - layout_get_column(layout, 0)) : -1;
}

bool event_text_add(struct event_text *texts, struct scan *scan, const struct stored_type *type,
		    const struct scan_condition *condition, GError **error)
{
	const struct layout *layout = type->layout;
	g_autoptr(GPtrArray) columns = g_ptr_array_new();
	struct printer *printer = g_new0(struct printer, 1);

	g_ptr_array_add(texts->printers, printer);
	printer->stack_column = find_scan_column(layout, "stack");
	printer->ip_column = find_scan_column(layout, "ip");
	printer->frame_column = find_scan_column(layout, "frame");
	printer->count_column = find_scan_column(layout, "count");
	for (size_t i = COMMON_COLUMNS; i < layout->columns->len; i++)
		g_ptr_array_add(columns, layout_get_column(layout, i)->name);
	g_ptr_array_add(columns, NULL);
	return scan_add_where(scan, type, (const char *const *)columns->pdata, condition, printer,
			      error);
}

static int64_t get_optional_integer(const struct scan_row *row, int column)
{
	return column < 0 ? 0 : scan_get_integer(row, column);
}

static void append_label(GString *out, size_t start, const char *name)
{
	if (out->len > start)
		g_string_append_c(out, ' ');
	g_string_append_c(g_string_append(out, name), '=');
}

static void append_integer(GString *out, int64_t value, bool is_address, bool is_signed)
{
	if (is_address)
		g_string_append(out, "0x");
	conversion_append_number(out,
				 &(struct printf_conversion){ .letter = is_address  ? 'x'
									: is_signed ? 'd'
										    : 'u' },
				 value, sizeof(value));
}

static void append_hex(GString *out, struct bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		g_string_append_printf(out, "%02x", bytes.data[i]);
}

static void append_fields(GString *out, const struct stored_record *record,
			  const struct scan_row *row)
{
	const size_t start = out->len;

	for (size_t i = 0; i < record->format->field_count; i++) {
		const struct field *field = &record->format->fields[i];
		const struct field_value *value = &record->values[i];

		if (field->is_common)
			continue;
		append_label(out, start, field->name);
		if (!value->known)
			g_string_append_c(out, '?');
		else if (field->type == FIELD_INTEGER)
			append_integer(out, value->integer, field->is_address, field->is_signed);
		else if (field->is_blob)
			append_hex(out, value->bytes);
		else
			g_string_append(out, scan_get_text(row, record->sources[i].column));
		if (value->name)
			g_string_append_printf(out, "<%s>", value->name);
	}
}

void event_text_append_frame(GString *out, uint64_t ip, const struct frame *frame)
{
	append_integer(out, (int64_t)ip, true, false);
	g_string_append_c(out, ' ');
	g_string_append(out, frame->symbol ? frame->symbol : "[unknown]");
	g_string_append(out, " (");
	g_string_append(out, frame->dso ? frame->dso : "[unknown]");
	g_string_append_c(out, ')');
}

/* For an event without a format: appends the sampled location, then the other columns. */
static void append_columns(GString *out, struct event_text *texts, const struct scan_row *row)
{
	const struct printer *printer = row->tag;
	const struct layout *layout = row->type->layout;
	const size_t start = out->len;

	if (printer->ip_column >= 0)
		event_text_append_frame(
			out, scan_get_integer(row, printer->ip_column),
			stack_table_get_frame(texts->names,
					      get_optional_integer(row, printer->frame_column)));
	for (size_t i = COMMON_COLUMNS; i < layout->columns->len; i++) {
		const struct layout_column *column = layout_get_column(layout, i);
		const int index = SCANNED(i);

		if (index == printer->stack_column || index == printer->ip_column ||
		    index == printer->frame_column || column->type == COLUMN_TEXT ||
		    scan_is_null(row, index))
			continue;

		const char *region =
			strcmp(column->name, "region")
				? NULL
				: stack_table_get_name(texts->names, scan_get_integer(row, index));

		append_label(out, start, column->name);
		if (region)
			g_string_append(out, region);
		else
			append_integer(out, scan_get_integer(row, index),
				       column->type == COLUMN_ADDRESS, true);
	}
}

static void append_loss(GString *out, const struct scan_row *row)
{
	const int64_t count =
		get_optional_integer(row, ((const struct printer *)row->tag)->count_column);

	if (count) {
		text_append_decimal(out, count);
		g_string_append_c(out, ' ');
	}
	g_string_append(out, count == 1 ? "EVENT LOST" : "EVENTS LOST");
}

static void printer_init(struct printer *printer, const struct trace *trace,
			 const struct stored_type *type)
{
	printer->ready = true;
	printer->has_record = stored_record_init(&printer->record, trace, type);
	if (printer->has_record)
		printer->print = print_format_create(printer->record.format, trace->long_size,
						     trace->big_endian);
}

/* Reads the row's fields into its printer. The result is valid if the printer has a record. */
static struct print_record read_record(struct event_text *texts, const struct scan_row *row)
{
	struct printer *printer = row->tag;
	struct stored_record *record = &printer->record;

	texts->boot_map = trace_get_boot_map(texts->trace, row->context.buffer);
	if (!printer->ready)
		printer_init(printer, texts->trace, row->type);
	if (printer->has_record)
		stored_record_read(record, row, texts->names);
	return (struct print_record){
		.format = record->format,
		.values = record->values,
		.machine = &texts->machine,
		.strings = &texts->strings,
		.big_endian = record->big_endian,
		.boot_map = texts->boot_map,
	};
}

void event_text_append(GString *out, struct event_text *texts, const struct scan_row *row,
		       enum event_style style)
{
	const struct print_record record = read_record(texts, row);
	const struct printer *printer = row->tag;

	if (printer->print && style == EVENT_PRINTED)
		print_format_append(out, printer->print, &record);
	else if (printer->has_record)
		append_fields(out, &printer->record, row);
	else if (row->type->role == ROLE_LOSS)
		append_loss(out, row);
	else
		append_columns(out, texts, row);
}

bool event_text_append_field(GString *out, struct event_text *texts, const struct scan_row *row,
			     const char *name)
{
	const struct print_record record = read_record(texts, row);
	const struct printer *printer = row->tag;

	if (!printer->print)
		return false;
	return print_format_append_field(out, printer->print, name, &record);
}

int64_t event_text_get_stack_id(const struct scan_row *row)
{
	return get_optional_integer(row, ((const struct printer *)row->tag)->stack_column);
}

struct stack_table *event_text_get_stack_table(struct event_text *texts)
{
	return texts->names;
}

bool event_text_finish(struct event_text *texts, GError **error)
{
	if (!texts->failure)
		return stack_table_finish(texts->names, error);
	g_propagate_error(error, g_steal_pointer(&texts->failure));
	return false;
}
