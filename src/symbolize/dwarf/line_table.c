/* A line table is a program that emits rows. Every 32nd is stored; a lookup replays from there. */
#include "symbolize/dwarf/line_table.h"

#include "base/leb128.h"
#include "symbolize/address_range.h"

#include <dwarf.h>

#define ROWS_PER_CHECKPOINT 32

struct line_row {
	uint64_t address;
	uint32_t file;
	uint32_t line;
	bool ends_sequence;
};

struct line_checkpoint {
	struct address_range range;
	uint32_t file;
	uint32_t line;
	const uint8_t *next; /* the instruction after this row */
};

struct path_entry {
	const char *name;
	uint64_t directory;
	const char *path; /* NULL until the first line_table_get_path() */
};

struct line_table {
	const struct line_sections *sections;
	const char *compile_dir;
	uint8_t offset_size;
	uint8_t instruction_size;
	int8_t line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	struct bytes operand_counts;
	const uint8_t *end;
	GArray *directories; /* of struct path_entry, as is `files` */
	GArray *files;
	GArray *checkpoints;
};

static const char *get_string(struct bytes strings, uint64_t offset)
{
	return offset < strings.size ? (const char *)strings.data + offset : NULL;
}

/* Reads one attribute of a DWARF 5 entry: a string into `name`, or a number into `directory`. */
static struct path_entry read_form(const struct line_table *table, struct cursor *in, uint64_t form)
{
	struct path_entry value = { 0 };

	if (form == DW_FORM_string)
		value.name = cursor_read_string(in);
	else if (form == DW_FORM_strp)
		value.name = get_string(table->sections->strings,
					cursor_read_uint(in, table->offset_size));
	else if (form == DW_FORM_line_strp)
		value.name = get_string(table->sections->line_strings,
					cursor_read_uint(in, table->offset_size));
	else if (form == DW_FORM_udata)
		value.directory = cursor_read_uleb128(in);
	else if (form == DW_FORM_data1 || form == DW_FORM_data2)
		value.directory = cursor_read_uint(in, form == DW_FORM_data1 ? 1 : 2);
	else if (form == DW_FORM_data4 || form == DW_FORM_data8)
		value.directory = cursor_read_uint(in, form == DW_FORM_data4 ? 4 : 8);
	else if (form == DW_FORM_block)
		cursor_skip(in, cursor_read_uleb128(in));
	else
		cursor_skip(in, form == DW_FORM_data16 ? 16 : UINT64_MAX);
	return value;
}

static void read_entries(const struct line_table *table, struct cursor *in, GArray *entries)
{
	const uint8_t attribute_count = cursor_read_u8(in);
	const struct cursor formats = *in;

	for (int i = 0; i < 2 * attribute_count; i++)
		cursor_read_uleb128(in);
	for (uint64_t remaining = cursor_read_uleb128(in);
	     remaining && attribute_count && !in->overrun; remaining--) {
		struct cursor format = formats;
		struct path_entry entry = { 0 };

		for (int i = 0; i < attribute_count; i++) {
			const uint64_t content = cursor_read_uleb128(&format);
			const struct path_entry value =
				read_form(table, in, cursor_read_uleb128(&format));

			if (content == DW_LNCT_path)
				entry.name = value.name;
			else if (content == DW_LNCT_directory_index)
				entry.directory = value.directory;
		}
		g_array_append_val(entries, entry);
	}
}

/* Before DWARF 5, both lists are 1-based and end with an empty name. */
static void read_old_entries(struct cursor *in, GArray *entries, bool files)
{
	struct path_entry entry = { .name = files ? NULL : "" };

	g_array_append_val(entries, entry);
	while (*(entry.name = cursor_read_string(in))) {
		if (files) {
			entry.directory = cursor_read_uleb128(in);
			cursor_read_uleb128(in); /* time */
			cursor_read_uleb128(in); /* size */
		}
		g_array_append_val(entries, entry);
	}
}

/* Leaves `in` at the start of the line number program. */
static bool read_header(struct line_table *table, struct cursor *in)
{
	const uint32_t length = cursor_read_u32(in);

	table->offset_size = length == UINT32_MAX ? 8 : 4;
	*in = cursor_split(in, length == UINT32_MAX ? cursor_read_u64(in) : length);

	const uint16_t version = cursor_read_u16(in);

	cursor_skip(in, version >= 5 ? 2 : 0); /* address_size, segment_selector_size */

	struct cursor header = cursor_split(in, cursor_read_uint(in, table->offset_size));

	table->instruction_size = cursor_read_u8(&header);
	cursor_skip(&header,
		    version >= 4 ? 2 : 1); /* maximum_operations_per_instruction, default_is_stmt */
	table->line_base = (int8_t)cursor_read_u8(&header);
	table->line_range = cursor_read_u8(&header);
	table->opcode_base = cursor_read_u8(&header);
	table->operand_counts = cursor_read_bytes(&header, table->opcode_base - UINT64_C(1));
	table->end = in->end;
	if (version >= 5) {
		read_entries(table, &header, table->directories);
		read_entries(table, &header, table->files);
	} else {
		read_old_entries(&header, table->directories, false);
		read_old_entries(&header, table->files, true);
	}
	return version >= 2 && version <= 5 && table->line_range && !header.overrun;
}

static void run_extended_opcode(struct cursor *in, struct line_row *row)
{
	struct cursor operands = cursor_split(in, cursor_read_uleb128(in));
	const uint8_t opcode = cursor_read_u8(&operands);

	if (opcode == DW_LNE_end_sequence)
		row->ends_sequence = true;
	else if (opcode == DW_LNE_set_address)
		row->address =
			cursor_read_uint(&operands, cursor_get_remaining(&operands) == 4 ? 4 : 8);
}

static void run_standard_opcode(const struct line_table *table, struct cursor *in, uint8_t opcode,
				struct line_row *row)
{
	switch (opcode) {
	case DW_LNS_advance_pc:
		row->address += cursor_read_uleb128(in) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)cursor_read_leb128(in, true);
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)cursor_read_uleb128(in);
		break;
	case DW_LNS_const_add_pc:
		row->address += (255U - table->opcode_base) / table->line_range *
				(uint64_t)table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_read_u16(in);
		break;
	default:
		for (int i = 0; i < table->operand_counts.data[opcode - 1]; i++)
			cursor_read_uleb128(in);
	}
}

/* Runs the program until it emits a row. */
static bool read_next_row(const struct line_table *table, struct cursor *in, struct line_row *row)
{
	if (row->ends_sequence)
		*row = (struct line_row){ .file = 1, .line = 1 };
	while (cursor_get_remaining(in) && !row->ends_sequence) {
		const uint8_t opcode = cursor_read_u8(in);

		if (opcode >= table->opcode_base) {
			const uint8_t step = opcode - table->opcode_base;

			row->address +=
				step / table->line_range * (uint64_t)table->instruction_size;
			row->line += table->line_base + step % table->line_range;
			return true;
		}
		if (opcode == DW_LNS_copy)
			return true;
		if (opcode)
			run_standard_opcode(table, in, opcode, row);
		else
			run_extended_opcode(in, row);
	}
	return row->ends_sequence;
}

static void index_sequence(struct line_table *table, struct cursor *in)
{
	struct line_row row = { .ends_sequence = true };
	struct line_checkpoint current = { 0 };
	bool discarded = false;

	for (uint64_t i = 0; read_next_row(table, in, &row); i++) {
		/* Linkers relocate discarded code to address 0, -1 or -2. */
		if (!i)
			discarded = row.address < table->sections->code_start ||
				    (uint32_t)row.address >= UINT32_MAX - 1;
		if (i % ROWS_PER_CHECKPOINT && !row.ends_sequence)
			continue;
		current.range.end = row.address;
		if (i && !discarded && current.range.start < current.range.end)
			g_array_append_val(table->checkpoints, current);
		if (row.ends_sequence)
			return;
		current = (struct line_checkpoint){ .range.start = row.address,
						    .file = row.file,
						    .line = row.line,
						    .next = in->position };
	}
}

struct line_table *line_table_create(const struct line_sections *sections, uint64_t offset,
				     const char *compile_dir)
{
	struct cursor in = cursor_from_buffer(sections->lines.data, sections->lines.size,
					      sections->big_endian);
	struct line_table *table = g_new(struct line_table, 1);

	*table = (struct line_table){
		.sections = sections,
		.compile_dir = compile_dir ? compile_dir : "",
		.directories = g_array_new(FALSE, FALSE, sizeof(struct path_entry)),
		.files = g_array_new(FALSE, FALSE, sizeof(struct path_entry)),
		.checkpoints = g_array_new(FALSE, FALSE, sizeof(struct line_checkpoint)),
	};
	cursor_skip(&in, offset);
	if (!read_header(table, &in)) {
		g_array_set_size(table->files, 0);
		return table;
	}
	while (cursor_get_remaining(&in))
		index_sequence(table, &in);
	address_ranges_sort(table->checkpoints);
	return table;
}

void line_table_destroy(struct line_table *table)
{
	g_array_unref(table->directories);
	g_array_unref(table->files);
	g_array_unref(table->checkpoints);
	g_free(table);
}

bool line_table_find(const struct line_table *table, uint64_t address, uint64_t *file,
		     uint32_t *line)
{
	const struct line_checkpoint *checkpoint = address_ranges_find(table->checkpoints, address);

	if (!checkpoint)
		return false;

	struct cursor in = cursor_from_buffer(checkpoint->next, table->end - checkpoint->next,
					      table->sections->big_endian);
	struct line_row row = { .address = checkpoint->range.start,
				.file = checkpoint->file,
				.line = checkpoint->line };

	do {
		*file = row.file;
		*line = row.line;
	} while (read_next_row(table, &in, &row) && !row.ends_sequence && row.address <= address);
	return true;
}

static char *join_path(const struct line_table *table, const struct path_entry *file)
{
	if (*file->name == '/' || file->directory >= table->directories->len)
		return g_strdup(file->name);

	const char *directory =
		g_array_index(table->directories, struct path_entry, file->directory).name;

	if (!directory)
		return g_strdup(file->name);

	/* In DWARF 5, directory 0 is the compilation directory, even if it is relative. */
	const bool is_complete = *directory == '/' || (!file->directory && *directory);

	return g_build_filename(is_complete ? "" : table->compile_dir, directory, file->name, NULL);
}

const char *line_table_get_path(struct line_table *table, uint64_t file, struct name_pool *names)
{
	if (file >= table->files->len)
		return NULL;

	struct path_entry *entry = &g_array_index(table->files, struct path_entry, file);

	if (!entry->path && entry->name) {
		g_autofree char *path = join_path(table, entry);

		entry->path = name_pool_intern(names, path);
	}
	return entry->path;
}
