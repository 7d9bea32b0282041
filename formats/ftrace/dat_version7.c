/*
 * Version 7 has a chain of option sections, which point at the metadata and at each buffer's pages.
 */
#include "base/cleanup.h"
#include "base/memory.h"
#include "formats/format_limits.h"
#include "formats/ftrace/cpu_table_recovery.h"
#include "formats/ftrace/dat_options.h"
#include "formats/ftrace/dat_versions.h"
#include "formats/tracepoint/tracing_data.h"

#define SECTION_HEADER_SIZE 16
#define SECTION_COMPRESSED 1
#define MAX_OPTION_SECTIONS 1024

struct dat_section {
	uint16_t id;
	bool compressed;
	uint64_t size;
};

static const char *get_section_name(uint16_t id)
{
	static const char *const parts[TRACING_PART_COUNT] = {
		[TRACING_HEADERS] = "page layout",
		[TRACING_FTRACE_FORMATS] = "ftrace formats",
		[TRACING_EVENT_FORMATS] = "event formats",
		[TRACING_KALLSYMS] = "kallsyms",
		[TRACING_PRINTK] = "printk formats",
		[TRACING_CMDLINES] = "command names",
	};

	if (id == OPTION_MODULES_FILE)
		return "modules";
	return id == OPTION_DONE ? "options" : parts[id - OPTION_FIRST_PART];
}

static bool read_section_header(struct dat_file *container, uint64_t offset, uint16_t id,
				struct dat_section *section)
{
	g_autoptr(GByteArray) range = dat_file_read_range(container, offset, SECTION_HEADER_SIZE);
	struct cursor cursor = dat_file_make_cursor(container, range);

	section->id = cursor_read_u16(&cursor);
	section->compressed = cursor_read_u16(&cursor) & SECTION_COMPRESSED;
	cursor_skip(&cursor, 4); /* its description */
	section->size = cursor_read_u64(&cursor);
	return !cursor.overrun && section->id == id;
}

/* Returns a section's uncompressed bytes. Fails with ERROR_DAMAGED if the error is recoverable. */
static GByteArray *read_section(struct dat_file *container, uint64_t offset, uint16_t id,
				GError **error)
{
	const uint64_t body = offset + SECTION_HEADER_SIZE;
	struct dat_section section;
	struct compressed_block block;

	if (!read_section_header(container, offset, id, &section) ||
	    (section.compressed &&
	     !block_decompressor_read_header(&container->decompressor, body, &block))) {
		fail_with_code(
			error, ERROR_DAMAGED, "the %s section is missing%s", get_section_name(id),
			body > container->recording->size ? ", as the file is truncated before it"
							  : " or truncated");
		return NULL;
	}
	if ((section.compressed ? block.uncompressed_size : section.size) > MAX_SECTION_SIZE) {
		fail(error, "the %s section is over the limit of %d MiB", get_section_name(id),
		     MAX_SECTION_SIZE >> 20);
		return NULL;
	}
	if (!section.compressed)
		return dat_file_read_range(container, body, section.size);

	g_autoptr(GByteArray) uncompressed =
		g_byte_array_new_take(g_malloc(block.uncompressed_size), block.uncompressed_size);

	/* uncompressed_size is untrusted, so bound the memory that is prefaulted. */
	memory_prefault(uncompressed->data,
			MIN(uncompressed->len, 16 * (size_t)block.compressed_size));
	if (!block_decompressor_read_block(&container->decompressor, &block, uncompressed->data)) {
		fail_with_code(error, ERROR_DAMAGED, "the %s section cannot be decompressed",
			       get_section_name(id));
		return NULL;
	}
	return g_steal_pointer(&uncompressed);
}

/* Reports an ERROR_DAMAGED `cause` as a diagnostic, and propagates any other. */
static bool handle_section_error(struct dat_file *container, uint64_t offset, GError *cause,
				 GError **error)
{
	g_assert(cause);
	if (!error_has_code(cause, ERROR_DAMAGED))
		return fail(error, "%s", cause->message);
	recording_report_corruption(container->recording, offset, "%s", cause->message);
	return true;
}

static bool read_v7_part(struct dat_file *container, uint16_t id, uint64_t offset, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GByteArray) section = read_section(container, offset, id, &cause);

	if (!section)
		return handle_section_error(container, offset, cause, error);

	struct cursor cursor = dat_file_make_cursor(container, section);

	tracing_read_part(&cursor, id - OPTION_FIRST_PART, container->recording);
	if (cursor.overrun)
		recording_report_corruption(container->recording, offset,
					    "the %s section is truncated", get_section_name(id));
	return true;
}

/* Unlike the other parts, this section has no size before its text. */
static bool read_v7_modules(struct dat_file *container, uint64_t offset, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GByteArray) section =
		read_section(container, offset, OPTION_MODULES_FILE, &cause);

	if (!section)
		return handle_section_error(container, offset, cause, error);
	recording_set_text(&container->recording->proc_modules,
			   (struct bytes){ .data = section->data, .size = section->len });
	return true;
}

static bool read_v7_buffer(struct dat_file *container, struct cursor *option, GError **error)
{
	const uint64_t offset = cursor_read_u64(option);
	const char *name = cursor_read_string(option), *clock = cursor_read_string(option);
	struct cpu_data data = { .page_size = cursor_read_u32(option) };
	const uint32_t cpus = cursor_read_u32(option);
	struct dat_section section;

	data.compressed = read_section_header(container, offset, OPTION_BUFFER, &section)
				  ? section.compressed
				  : container->decompressor.compression != COMPRESSION_NONE;
	if (!dat_file_add_buffer(container, name, clock, &data, error))
		return false;
	return dat_file_add_cpus(container, option, cpus, true, data, error);
}

/* The state of the traversal of the chain of option sections. */
struct option_iterator {
	uint64_t next;	       /* 0 at the end */
	uint64_t previous_end; /* end offset of the last complete section */
	unsigned int parts;    /* a bit for each part of the metadata that was read */
	uint32_t buffers;
	bool has_modules;
};

static uint64_t get_section_end(struct dat_file *container, uint64_t offset, uint16_t id)
{
	const uint64_t size = container->recording->size;
	struct dat_section section;

	/*
	 * trace-cmd writes the size of a buffer's section last, so it is 0 in an unfinished file.
	 */
	if (!read_section_header(container, offset, id, &section) || !section.size)
		return size;
	return MIN(size, offset + SECTION_HEADER_SIZE + MIN(section.size, size));
}

static bool read_v7_options(struct dat_file *container, struct option_iterator *iterator,
			    GError **error)
{
	const uint64_t offset = iterator->next;
	g_autoptr(GError) cause = NULL;
	g_autoptr(GByteArray) section = read_section(container, offset, OPTION_DONE, &cause);

	iterator->next = 0;
	if (!section)
		return handle_section_error(container, offset, cause, error);

	struct cursor cursor = dat_file_make_cursor(container, section);

	for (bool ok = true; ok;) {
		const uint16_t id = cursor_read_u16(&cursor);
		struct cursor data = cursor_split(&cursor, cursor_read_u32(&cursor));
		const unsigned int part = id - OPTION_FIRST_PART;

		if (cursor.overrun ||
		    (id == OPTION_DONE && cursor_get_remaining(&data) < sizeof(iterator->next))) {
			recording_report_corruption(container->recording, offset,
						    "the options are truncated");
			return true;
		}
		if (id == OPTION_DONE) {
			iterator->next = cursor_read_u64(&data);
			iterator->previous_end = get_section_end(container, offset, OPTION_DONE);
			return true;
		}
		if (id == OPTION_BUFFER_TEXT) {
			ok = fail(error, LATENCY_MESSAGE);
		} else if (id == OPTION_BUFFER) {
			ok = read_v7_buffer(container, &data, error);
			iterator->buffers++;
		} else if (id == OPTION_MODULES_FILE && !iterator->has_modules) {
			iterator->has_modules = true;
			ok = read_v7_modules(container, cursor_read_u64(&data), error);
		} else if (part >= TRACING_PART_COUNT) {
			dat_option_apply(container, id, data);
		} else if (!(iterator->parts & 1U << part)) {
			iterator->parts |= 1U << part;
			ok = read_v7_part(container, id, cursor_read_u64(&data), error);
		}
	}
	return false;
}

static bool has_data_from(const struct dat_file *container, uint64_t offset)
{
	for (size_t i = 0; i < container->cpu_data->len; i++) {
		if (g_array_index(container->cpu_data, struct cpu_data, i).offset >= offset)
			return true;
	}
	return false;
}

static bool has_event_statistics(const struct dat_file *container)
{
	for (size_t i = 0; i < container->statistics->len; i++) {
		if (g_array_index(container->statistics, struct cpu_statistics, i).events)
			return true;
	}
	return false;
}

/*
 * Recovers a buffer whose options are missing. Its data follows the last complete option section.
 */
static bool recover_buffer(struct dat_file *container, const struct option_iterator *iterator,
			   uint32_t page_size, GError **error)
{
	const uint64_t start = iterator->previous_end + SECTION_HEADER_SIZE;
	const char *name = dat_file_get_buffer_name(container, iterator->buffers);
	struct dat_section section;

	if (has_data_from(container, start))
		return true;
	if (!read_section_header(container, iterator->previous_end, OPTION_BUFFER, &section)) {
		if (!iterator->buffers && has_event_statistics(container))
			recording_report_corruption(container->recording, iterator->previous_end,
						    "the events are missing");
		return true;
	}
	recording_report_corruption(
		container->recording, iterator->previous_end,
		"a buffer has no table of its CPUs; %s",
		name ? "their numbers are inferred from the kernel's statistics, and are NULL where those do not fit"
		     : "its events are lost");

	struct cpu_data data = {
		.page_size = page_size,
		.compressed = section.compressed,
		.offset = start,
		.size = get_section_end(container, iterator->previous_end, OPTION_BUFFER) - start,
	};

	if (!name)
		return true;
	if (!dat_file_add_buffer(container, name, NULL, &data, error))
		return false;
	recover_cpu_table(container, iterator->buffers, data);
	return true;
}

bool version7_read(struct dat_file *container, struct cursor *header, uint32_t page_size,
		   GError **error)
{
	const char *compression = cursor_read_string(header);
	CLEANUP(idmap_deinit) struct idmap visited = { 0 };

	cursor_read_string(header); /* the compressor's version */

	struct option_iterator iterator = { cursor_read_u64(header) };

	if (header->overrun || !iterator.next)
		return fail(error, "truncated in its header, or never finished by trace-cmd");
	if (!block_decompressor_set_algorithm(&container->decompressor, compression, error))
		return false;
	while (iterator.next) {
		if (idmap_get(&visited, iterator.next) || visited.count == MAX_OPTION_SECTIONS) {
			recording_report_corruption(container->recording, iterator.next,
						    "the option sections form a cycle");
			break;
		}
		idmap_put(&visited, iterator.next, 1);
		if (!read_v7_options(container, &iterator, error))
			return false;
	}
	return recover_buffer(container, &iterator, page_size, error);
}
