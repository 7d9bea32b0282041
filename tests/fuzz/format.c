/* Fuzzes formats and their text. The input is a format file, a NUL, and a record of it. */
#include "formats/tracepoint/print_format.h"
#include "formats/tracepoint/printk.h"
#include "fuzz.h"

static const char *find_mock_symbol(G_GNUC_UNUSED const void *data, uint64_t address,
				    uint64_t *offset)
{
	*offset = address % 16;
	return address % 2 ? "symbol" : NULL;
}

static void read_field(const struct field *field, struct bytes record, bool big_endian)
{
	const struct bytes bytes = field_get_bytes(field, record, big_endian);
	volatile int64_t value;

	for (size_t i = 0; bytes.data && i + field->element_size <= bytes.size;
	     i += field->element_size)
		value = field_get_element(field, bytes.data + i, big_endian);
	if (field->type == FIELD_INTEGER)
		value = field_get_integer(field, record, big_endian, 0);
	(void)value;
}

static void print_event(const struct event_format *format, struct bytes raw, bool big_endian,
			const struct printk_machine *machine)
{
	struct print_format *print = print_format_create(format, machine->long_size, big_endian);
	g_autofree struct field_value *values = g_new0(struct field_value, format->field_count);
	g_autoptr(GString) text = g_string_new("");

	for (size_t i = 0; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];

		values[i].known = field_get_bytes(field, raw, big_endian).data;
		if (field->type == FIELD_INTEGER)
			values[i].integer = field_get_integer(field, raw, big_endian, 0);
		else
			values[i].bytes = field_get_bytes(field, raw, big_endian);
	}
	if (print)
		print_format_append(text, print,
				    &(struct print_record){ format, values, machine,
							    &(struct printk_strings){ 0 },
							    big_endian });
	print_format_destroy(print);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_from_buffer(data, size, size % 2);
	const char *text = cursor_read_string(&input);
	const struct bytes record = { input.position, cursor_get_remaining(&input) };
	const struct printk_machine machine = { size % 4 < 2 ? 8 : 4, find_mock_symbol, NULL };
	g_autoptr(GString) message = g_string_new("");
	g_autoptr(EventFormat) format = event_format_parse(
		"system", (struct bytes){ data, size - record.size }, machine.long_size, NULL);

	for (size_t i = 0; format && i < format->field_count; i++)
		read_field(&format->fields[i], record, input.big_endian);
	if (format)
		print_event(format, record, input.big_endian, &machine);
	/* A format file has many conversions, so it also serves as a trace_printk format. */
	printk_expand(message, text, input, &machine);
	return 0;
}
