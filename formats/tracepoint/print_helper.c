#include "formats/tracepoint/print_helper.h"

#include "base/text_cache.h"

#include <event-parse.h>
#include <inttypes.h>

#define MAX_CACHED_BYTES (1 << 16)
#define MAX_DATA_SIZE 0xf000 /* a __data_loc has 16 bits for the end */
#define MAX_NAME_LENGTH 256
#define MAX_HEX_DUMP 64 /* of %ph */

/* The header of every synthetic record, in host byte order. The data follows. */
struct helper_record {
	uint32_t type;
	uint32_t location;
	uint64_t number; /* the value, or the count of elements */
	uint64_t element_size;
};

/* Padding after the data: the library may read a whole struct sockaddr_storage. */
#define DATA_PADDING 128

static const char record_format[] = "name: helper\nID: 1\nformat:\n"
				    "\tfield:u32 common_type;\toffset:0;\tsize:4;\tsigned:0;\n\n"
				    "\tfield:__data_loc u8[] data;\toffset:4;\tsize:4;\tsigned:0;\n"
				    "\tfield:u64 number;\toffset:8;\tsize:8;\tsigned:0;\n"
				    "\tfield:u64 size;\toffset:16;\tsize:8;\tsigned:0;\n"
				    "\tfield:u8 ip4[4];\toffset:24;\tsize:4;\tsigned:0;\n"
				    "\tfield:u8 mac[6];\toffset:24;\tsize:6;\tsigned:0;\n"
				    "\tfield:u8 wide[16];\toffset:24;\tsize:16;\tsigned:0;\n\n"
				    "print fmt: ";

#define DATA "__get_dynamic_array(data)"

static const char *const calls[] = {
	[HELPER_FLAGS] = "__print_flags(REC->number",
	[HELPER_SYMBOLIC] = "__print_symbolic(REC->number",
	[HELPER_HEX] = "__print_hex(" DATA ", REC->number",
	[HELPER_HEX_STRING] = "__print_hex_str(" DATA ", REC->number",
	[HELPER_ARRAY] = "__print_array(" DATA ", REC->number, REC->size",
	[HELPER_BITMASK] = "__get_bitmask(data",
	[HELPER_CPUMASK] = "__get_cpumask(data",
};

static const struct pointer_extension {
	const char *pattern; /* regex for the extension after %p */
	const char *argument;
	size_t size; /* minimum size of the data */
} pointer_extensions[] = {
	{ "^[Ii]4[hnbl]?$", "REC->ip4", 4 }, { "^(I6c?|i6)$", "REC->wide", 16 },
	{ "^(ISp?c?|iS)$", DATA, 2 },	     { "^(M[FR]?|mR?)$", "REC->mac", 6 },
	{ "^U[bBlL]?$", "REC->wide", 16 },   { "^h[CDN]?$", "REC->number, " DATA, 0 },
};

struct print_helper {
	enum helper_type type;
	const struct pointer_extension *pointer;
	bool swap_bytes; /* the recording's byte order is not the host's */
	GString *format; /* NULL once it is parsed */
	size_t entries;
	struct tep_handle *library;
	struct trace_seq text;
	struct text_cache cache; /* of numbers */
};

static const struct pointer_extension *find_pointer_extension(const char *extension)
{
	for (size_t i = 0; i < G_N_ELEMENTS(pointer_extensions); i++) {
		if (g_regex_match_simple(pointer_extensions[i].pattern, extension, G_REGEX_RAW, 0))
			return &pointer_extensions[i];
	}
	return NULL;
}

bool print_helper_supports_extension(const char *extension)
{
	return find_pointer_extension(extension);
}

/* libtraceevent's string literals have no escapes, so special characters become '?'. */
static void append_literal(GString *format, const char *text)
{
	g_string_append(format, ", \"");
	for (size_t i = 0; text[i] && i < MAX_NAME_LENGTH; i++)
		g_string_append_c(format, g_ascii_isprint(text[i]) && !strchr("\"\\", text[i])
						  ? text[i]
						  : '?');
	g_string_append_c(format, '"');
}

static void append_pointer_format(struct print_helper *helper, const char *detail, bool big_endian)
{
	g_autofree char *extension = g_strdup(detail);

	helper->pointer = find_pointer_extension(extension);
	/* In %pI4h, host order is that of the recorded machine. */
	g_strdelimit(extension + 1, "h", big_endian ? 'b' : 'l');
	g_string_append_printf(helper->format, "\"%%%sp%s\", %s", *extension == 'h' ? "*" : "",
			       extension, helper->pointer->argument);
}

struct print_helper *print_helper_create(enum helper_type type, const char *detail, bool big_endian)
{
	struct print_helper *helper = g_new0(struct print_helper, 1);

	helper->type = type;
	helper->swap_bytes = big_endian != HOST_BIG_ENDIAN;
	helper->format = g_string_new(record_format);
	if (type == HELPER_POINTER)
		append_pointer_format(helper, detail, big_endian);
	else
		g_string_append_printf(helper->format, "\"%%s\", %s", calls[type]);
	if (type == HELPER_FLAGS)
		append_literal(helper->format, detail);
	return helper;
}

void print_helper_destroy(struct print_helper *helper)
{
	if (!helper)
		return;
	if (helper->format) {
		g_string_free(helper->format, TRUE);
	} else {
		trace_seq_destroy(&helper->text);
		tep_free(helper->library);
	}
	text_cache_clear(&helper->cache);
	g_free(helper);
}

static void add_entry(struct print_helper *helper, const char *value, const char *name)
{
	g_string_append_printf(helper->format, ", { %s", value);
	append_literal(helper->format, name);
	g_string_append(helper->format, " }");
	helper->entries++;
}

void print_helper_add(struct print_helper *helper, uint64_t value, const char *name)
{
	g_autofree char *digits = g_strdup_printf("%" PRIu64, value);

	/* libtraceevent would treat a flag in bit 63 as the name of the value 0. */
	if (helper->type == HELPER_SYMBOLIC || value <= INT64_MAX)
		add_entry(helper, digits, name);
}

void print_helper_add_named(struct print_helper *helper, const char *constant, const char *name)
{
	if (helper->type == HELPER_SYMBOLIC &&
	    g_regex_match_simple("^([A-Z_]+_SOFTIRQ|HRTIMER_(NO)?RESTART)$", constant, G_REGEX_RAW,
				 0))
		add_entry(helper, constant, name);
}

static void parse_helper_format(struct print_helper *helper)
{
	/* The parser keeps state in globals, and an SQLite extension may run on many threads. */
	G_LOCK_DEFINE_STATIC(parser);
	const enum tep_endian host = HOST_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN;

	if (helper->type <= HELPER_SYMBOLIC && !helper->entries)
		add_entry(helper, "0", helper->type == HELPER_FLAGS ? "" : "0x0");
	g_string_append(helper->format, helper->pointer ? "\n" : ")\n");
	helper->library = tep_alloc();
	if (!helper->library)
		g_error("out of memory");
	tep_set_file_bigendian(helper->library, host);
	trace_seq_init(&helper->text);
	G_LOCK(parser);
	tep_parse_event(helper->library, helper->format->str, helper->format->len, "tracedb");
	G_UNLOCK(parser);
	g_string_free(g_steal_pointer(&helper->format), TRUE);
}

static const char *print_record_text(struct print_helper *helper, struct helper_record *record,
				     size_t size)
{
	if (helper->format)
		parse_helper_format(helper);
	record->type = 1;
	trace_seq_reset(&helper->text);
	tep_print_event(helper->library, &helper->text,
			&(struct tep_record){ .data = record, .size = (int)size }, "%s",
			TEP_PRINT_INFO);
	trace_seq_terminate(&helper->text);
	return helper->text.buffer;
}

void print_helper_append_number(GString *out, struct print_helper *helper, uint64_t value)
{
	const char *text = text_cache_get(&helper->cache, value);
	struct helper_record record = { .number = value };

	if (!text)
		text = text_cache_put(&helper->cache, value,
				      print_record_text(helper, &record, sizeof(record)),
				      MAX_CACHED_BYTES);
	g_string_append(out, text);
}

static void reverse_bytes(uint8_t *data, size_t size)
{
	for (size_t i = 0; i < size / 2; i++) {
		const uint8_t byte = data[i];

		data[i] = data[size - 1 - i];
		data[size - 1 - i] = byte;
	}
}

/* libtraceevent reads elements, and the family of a socket address, in host byte order. */
static void convert_to_host_order(const struct print_helper *helper, uint8_t *data, size_t size,
				  size_t element_size)
{
	for (size_t i = 0; helper->swap_bytes && i < size; i += element_size)
		reverse_bytes(data + i, element_size);
	if (helper->swap_bytes && helper->pointer && helper->pointer->size == sizeof(uint16_t))
		reverse_bytes(data, sizeof(uint16_t));
}

void print_helper_append_bytes(GString *out, struct print_helper *helper, struct bytes data,
			       size_t element_size)
{
	const size_t limit = helper->pointer ? MAX_HEX_DUMP : MAX_DATA_SIZE;
	const size_t count = MIN(data.size, limit) / element_size, size = count * element_size;
	const size_t record_size = sizeof(struct helper_record) + size + DATA_PADDING;

	if (helper->pointer && size < helper->pointer->size) {
		g_string_append_c(out, '?');
		return;
	}
	if (!size)
		return;

	g_autofree struct helper_record *record = g_malloc0(record_size);

	record->location = size << 16 | sizeof(*record);
	record->number = count;
	record->element_size = element_size;
	convert_to_host_order(helper, memcpy(record + 1, data.data, size), size, element_size);
	g_string_append(out, print_record_text(helper, record, record_size));
}
