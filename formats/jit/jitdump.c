/*
 * A header, then records that each begin with a type, a size and a time, all in the writer's byte
 * order. See tools/perf/Documentation/jitdump-specification.txt in Linux.
 */
#include "formats/jit/jit_parser.h"

#include <elf.h>
#include <glib.h>

#define MAGIC 0x4A695444
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define FLAG_ARCH_TIMESTAMP 1
#define V8_HEADER_PADDING 0xDEADBEEF
#define SAME_FILE_NAME "\xff"

enum {
	CODE_LOAD,
	CODE_MOVE,
	CODE_DEBUG_INFO,
	CODE_CLOSE,
	CODE_UNWINDING_INFO
};

/* V8 adds the size of an ELF header, at which perf inject once placed the code in its files. */
static uint32_t get_line_address_bias(uint32_t machine, uint32_t padding)
{
	if (padding != V8_HEADER_PADDING)
		return 0;
	return machine == EM_386 || machine == EM_ARM ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);
}

/* Like parse_record(), returns false if more bytes are needed or the file is corrupt. */
static bool parse_header(struct jit_parser *parser, struct cursor *in)
{
	if (cursor_get_remaining(in) < HEADER_SIZE)
		return false;
	in->big_endian = parser->big_endian = load_uint(in->position, 4, true) == MAGIC;

	struct cursor header = *in;
	const uint32_t magic = cursor_read_u32(&header);

	cursor_skip(&header, 4); /* version */

	const uint32_t size = cursor_read_u32(&header);

	parser->machine = cursor_read_u32(&header);
	parser->line_address_bias =
		get_line_address_bias(parser->machine, cursor_read_u32(&header));
	cursor_skip(&header, 12); /* pid, time */
	parser->foreign_clock = cursor_read_u64(&header) & FLAG_ARCH_TIMESTAMP;
	parser->broken = magic != MAGIC || size < HEADER_SIZE;
	if (parser->broken || size > cursor_get_remaining(in))
		return false;
	cursor_skip(in, size);
	parser->started = true;
	return true;
}

static void parse_code(struct jit_parser *parser, struct cursor *record, uint32_t type)
{
	struct jit_code code = { .ts = cursor_read_u64(record) };

	cursor_skip(record, 16); /* pid, tid, vma */
	if (type == CODE_MOVE)
		code.moved_from = cursor_read_u64(record);
	code.start = cursor_read_u64(record);
	code.size = cursor_read_u64(record);
	cursor_skip(record, 8); /* index */
	if (type == CODE_LOAD) {
		const char *name = cursor_read_string(record);

		code.name = bytes_from_string(name);
	}
	if (record->overrun)
		parser->skipped++;
	else
		parser->found(&code, parser->data);
}

/* Node.js 20 writes freed memory over the start of long names, which also misaligns the entries. */
static bool is_valid_file_name(const char *name)
{
	for (const char *character = name; *character; character++) {
		if (g_ascii_iscntrl(*character))
			return false;
	}
	return g_utf8_validate(name, -1, NULL);
}

/* Returns false at the first malformed entry. Calls found_line() only if `emit` is set. */
static bool read_lines(const struct jit_parser *parser, struct cursor record, bool emit)
{
	const uint64_t code_start = cursor_read_u64(&record);
	struct jit_line line = { .file = "" };

	for (uint64_t count = cursor_read_u64(&record); count; count--) {
		const uint64_t offset =
			cursor_read_u64(&record) - code_start - parser->line_address_bias;

		line.offset = (uint32_t)offset;
		line.line = cursor_read_u32(&record);
		cursor_skip(&record, 4); /* discriminator */

		const char *file = cursor_read_string(&record);

		if (record.overrun || offset > UINT32_MAX)
			return false;
		if (strcmp(file, SAME_FILE_NAME) != 0 && strcmp(file, line.file) != 0) {
			if (!is_valid_file_name(file))
				return false;
			line.file = file;
		}
		if (emit)
			parser->found_line(code_start, &line, parser->data);
	}
	return !record.overrun;
}

static void parse_debug_info(struct jit_parser *parser, struct cursor *record)
{
	cursor_skip(record, 8); /* time */
	if (read_lines(parser, *record, false))
		read_lines(parser, *record, true);
	else
		parser->skipped++;
}

/* Contrary to the specification, perf and the writers place .eh_frame before .eh_frame_hdr. */
static void parse_unwinding_info(struct jit_parser *parser, struct cursor *record)
{
	cursor_skip(record, 8); /* time */

	const uint64_t total_size = cursor_read_u64(record);
	const uint64_t header_size = cursor_read_u64(record);

	cursor_skip(record, 8); /* mapped size */

	const struct bytes eh_frame =
		cursor_read_bytes(record, total_size > header_size ? total_size - header_size : 0);

	if (!record->overrun && eh_frame.size)
		parser->found_eh_frame(eh_frame, parser->data);
}

static bool parse_record(struct jit_parser *parser, struct cursor *in)
{
	struct cursor peek = *in;
	const uint32_t type = cursor_read_u32(&peek);
	const uint32_t size = cursor_read_u32(&peek);

	parser->broken = !peek.overrun && size < RECORD_HEADER_SIZE;
	if (peek.overrun || parser->broken || size > cursor_get_remaining(in))
		return false;

	struct cursor record = cursor_split(in, size);

	cursor_skip(&record, 8);
	if (type == CODE_LOAD || type == CODE_MOVE)
		parse_code(parser, &record, type);
	else if (type == CODE_DEBUG_INFO && parser->found_line)
		parse_debug_info(parser, &record);
	else if (type == CODE_UNWINDING_INFO && parser->found_eh_frame)
		parse_unwinding_info(parser, &record);
	return true;
}

size_t jitdump_parse(struct jit_parser *parser, struct bytes chunk, bool last)
{
	struct cursor in = cursor_from_buffer(chunk.data, chunk.size, parser->big_endian);

	for (bool more = !parser->broken; more;)
		more = parser->started ? parse_record(parser, &in) : parse_header(parser, &in);
	parser->broken |= last && cursor_get_remaining(&in);
	return chunk.size - cursor_get_remaining(&in);
}
