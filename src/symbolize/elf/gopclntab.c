/*
 * The layout is that of pcHeader, functab and _func in Go's runtime/symtab.go and runtime2.go. The
 * header gives the offsets of five tables. The last is a sorted array of pairs, each a function's
 * entry and the offset of its _func, followed by the end address of the last function. Go 1.18
 * changed these from pointer-sized values to 32 bits, with entries relative to runtime.text.
 */
#include "symbolize/elf/gopclntab.h"

#include "base/leb128.h"

#define MAGIC_GO_1_16 0xfffffffa
#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1
#define MODULEDATA_MINPC_INDEX 20 /* in pointer-sized words */

/* Each cursor extends from the start of a table to the end of the section. */
struct gopclntab {
	bool is_relative; /* entries are offsets from `text_start` */
	uint8_t instruction_size;
	uint8_t pointer_size;
	uint8_t field_size; /* of an entry or offset in `functions` */
	uint64_t function_count;
	uint64_t text_start;
	struct cursor function_names;
	struct cursor unit_files; /* offsets in `file_names` */
	struct cursor file_names;
	struct cursor pc_values;
	struct cursor functions;
};

struct go_function {
	uint32_t name_offset;
	uint32_t file_table_offset; /* in `pc_values`, as is `line_table_offset` */
	uint32_t line_table_offset;
	uint32_t first_unit_file; /* an index in `unit_files` */
};

static struct cursor cursor_at_offset(struct cursor cursor, uint64_t offset)
{
	cursor_skip(&cursor, offset);
	return cursor;
}

static const char *get_table_string(struct cursor strings, uint64_t offset)
{
	cursor_skip(&strings, offset);
	return cursor_read_string(&strings);
}

static bool read_header(struct gopclntab *table, struct cursor section)
{
	struct cursor *const parts[] = { &table->function_names, &table->unit_files,
					 &table->file_names, &table->pc_values, &table->functions };
	struct cursor header = section;
	const uint32_t magic = cursor_read_u32(&header);
	const bool is_relative = magic == MAGIC_GO_1_18 || magic == MAGIC_GO_1_20;

	cursor_skip(&header, 2);
	table->instruction_size = cursor_read_u8(&header);

	const uint8_t pointer_size = cursor_read_u8(&header);

	if ((!is_relative && magic != MAGIC_GO_1_16) || (pointer_size != 4 && pointer_size != 8))
		return false;
	table->is_relative = is_relative;
	table->pointer_size = pointer_size;
	table->field_size = is_relative ? 4 : pointer_size;
	table->function_count = cursor_read_uint(&header, pointer_size);
	cursor_skip(&header, pointer_size); /* nfiles */
	if (is_relative)
		table->text_start = cursor_read_uint(&header, pointer_size);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		*parts[i] = cursor_at_offset(section, cursor_read_uint(&header, pointer_size));
	return !header.overrun && table->function_count < cursor_get_remaining(&table->functions) /
								  2 / table->field_size;
}

static uint64_t get_functab_field(const struct gopclntab *table, uint64_t index)
{
	struct cursor field = cursor_at_offset(table->functions, index * table->field_size);

	return cursor_read_uint(&field, table->field_size);
}

/* Since Go 1.26, only runtime.moduledata has the address. Returns 0 if minpc contradicts it. */
static uint64_t read_module_text_start(const struct gopclntab *table, const struct elf_file *file)
{
	const struct elf_section section = elf_file_find_section(file, ".go.module");
	const struct bytes bytes = elf_section_get_bytes(&section);
	struct cursor module = cursor_from_buffer(bytes.data, bytes.size, file->big_endian);

	cursor_read_array(&module, MODULEDATA_MINPC_INDEX, table->pointer_size);

	const uint64_t min_pc = cursor_read_uint(&module, table->pointer_size);

	cursor_skip(&module, table->pointer_size); /* maxpc */

	const uint64_t text_start = cursor_read_uint(&module, table->pointer_size);

	return min_pc == text_start + get_functab_field(table, 0) ? text_start : 0;
}

struct gopclntab *gopclntab_create(const struct elf_file *file)
{
	if (!file)
		return NULL;

	struct elf_section section = elf_file_find_section(file, ".gopclntab");

	if (!section.scn)
		section = elf_file_find_section(file, ".data.rel.ro.gopclntab"); /* in a PIE */

	const struct bytes bytes = elf_section_get_bytes(&section);
	struct gopclntab table = { 0 };

	if (!read_header(&table, cursor_from_buffer(bytes.data, bytes.size, file->big_endian)))
		return NULL;
	if (table.is_relative && !table.text_start)
		table.text_start = read_module_text_start(&table, file);
	if (table.is_relative && !table.text_start)
		return NULL;
	return g_memdup2(&table, sizeof(table));
}

static struct address_range get_function_range(const struct gopclntab *table, uint64_t index)
{
	return (struct address_range){
		.start = table->text_start + get_functab_field(table, 2 * index),
		.end = table->text_start + get_functab_field(table, 2 * index + 2),
	};
}

static bool read_function(const struct gopclntab *table, uint64_t index,
			  struct go_function *function)
{
	struct cursor in =
		cursor_at_offset(table->functions, get_functab_field(table, 2 * index + 1));
	const uint64_t entry = cursor_read_uint(&in, table->field_size);

	function->name_offset = cursor_read_u32(&in);
	cursor_skip(&in, 12); /* args, deferreturn, pcsp */
	function->file_table_offset = cursor_read_u32(&in);
	function->line_table_offset = cursor_read_u32(&in);
	cursor_skip(&in, 4); /* npcdata */
	function->first_unit_file = cursor_read_u32(&in);
	return !in.overrun && entry == get_functab_field(table, 2 * index);
}

void gopclntab_add_symbols(const struct gopclntab *table, GArray *symtab)
{
	for (uint64_t i = 0; i < table->function_count; i++) {
		struct go_function function;

		if (!read_function(table, i, &function))
			continue;

		const struct symbol symbol = {
			.range = get_function_range(table, i),
			.name = get_table_string(table->function_names, function.name_offset),
			.binding = STB_GLOBAL,
			.sized = true,
		};

		if (symbol.range.start < symbol.range.end)
			g_array_append_val(symtab, symbol);
	}
}

/*
 * A pc-value table is a series of varint pairs: a zigzag-encoded change of the value, and the
 * number of instructions to which it applies. Returns a negative value if `pc_offset` has none.
 */
static int32_t find_pc_value(const struct gopclntab *table, uint32_t table_offset,
			     uint64_t pc_offset)
{
	struct cursor in = cursor_at_offset(table->pc_values, table_offset);
	uint32_t value = UINT32_MAX;

	if (!table_offset)
		return -1;
	for (uint64_t end = 0; end <= pc_offset;) {
		const uint32_t change = (uint32_t)cursor_read_uleb128(&in);

		if (!change && end)
			return -1;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += cursor_read_uleb128(&in) * table->instruction_size;
		if (in.overrun)
			return -1;
	}
	return (int32_t)value;
}

/* Returns the index of the first function that ends above `address`, or function_count. */
static uint64_t find_function_index(const struct gopclntab *table, uint64_t address)
{
	uint64_t low = 0;

	for (uint64_t high = table->function_count; low < high;) {
		const uint64_t middle = low + (high - low) / 2;

		if (get_function_range(table, middle).end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const char *gopclntab_find_line(const struct gopclntab *table, uint64_t address, uint32_t *line)
{
	const uint64_t index = find_function_index(table, address);
	const uint64_t start = get_function_range(table, index).start;
	struct go_function function;

	if (index == table->function_count || address < start)
		return NULL;
	if (!read_function(table, index, &function))
		return NULL;

	const int32_t file = find_pc_value(table, function.file_table_offset, address - start);
	const int32_t number = find_pc_value(table, function.line_table_offset, address - start);

	if (file < 0 || number < 0)
		return NULL;

	struct cursor unit_file = cursor_at_offset(
		table->unit_files, 4 * ((uint64_t)function.first_unit_file + (uint64_t)file));
	const char *path = get_table_string(table->file_names, cursor_read_u32(&unit_file));

	if (unit_file.overrun || !*path)
		return NULL;
	*line = (uint32_t)number;
	return path;
}
