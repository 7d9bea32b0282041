/*
 * Three indexes, each built on first use: the units of the file, the functions of a unit, and the
 * inlined calls of a function. .debug_aranges is ignored, since clang omits it and it is incomplete
 * in a binary that links objects from both clang and GCC.
 */
#include "symbolize/dwarf/dwarf_index.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "symbolize/address_range.h"
#include "symbolize/dwarf/die_name.h"
#include "symbolize/dwarf/line_table.h"

#include <dwarf.h>

#define MAX_NESTING 256
#define MAX_CACHED_CALLS (1 << 19)
#define UNITS_BETWEEN_RELEASES 256

/* One of the address ranges of a DIE. */
struct die_range {
	struct address_range range;
	Dwarf_Off die;
};

struct compile_unit {
	Dwarf_Die root; /* in the .dwo file, if the unit is split */
	struct line_table *lines;
	GArray *functions; /* of struct die_range */
	bool searched_deep;
};

struct dwarf_index {
	Dwarf *dwarf;
	struct name_pool *names;
	struct die_name_cache die_names;
	struct line_sections sections;
	GArray *unit_ranges;
	GHashTable *units; /* keyed by DIE offset */
	GHashTable *calls; /* DIE address to a GArray of struct die_range, in preorder */
	size_t cached_call_count;
};

/* A DIE traversal: collects the ranges of DIEs with `tag`, descending where should_descend(). */
struct die_search {
	int tag;
	bool (*should_descend)(int tag);
	GArray *ranges;
	uint64_t code_start;
};

static bool is_used_section(const struct elf_section *section)
{
	static const char *const used_sections[] = {
		".debug_info",	".debug_abbrev",      ".debug_str",	 ".debug_line_str",
		".debug_line",	".debug_ranges",      ".debug_rnglists", ".debug_addr",
		".debug_frame", ".debug_str_offsets",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(used_sections); i++) {
		if (elf_section_has_name(section, used_sections[i]))
			return true;
	}
	return false;
}

Dwarf *dwarf_open_checked(struct elf_file *file, Dwarf *shared)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (!strstr(section.name, "debug"))
			continue;
		if (is_used_section(&section) && elf_file_decompress_section(file, &section) &&
		    (!g_str_has_suffix(section.name, "_str") ||
		     elf_section_get_strings(&section).size))
			continue;
		/* Hide the section, or libdw would decompress it or follow .gnu_debugaltlink. */
		if (strcmp(section.name, ".gnu_debugdata") != 0) {
			section.header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section.scn, &section.header);
		}
	}

	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

	if (dwarf && shared)
		dwarf_setalt(dwarf, shared);
	return dwarf;
}

static GArray *die_ranges_create(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct die_range));
}

/* Linkers move the ranges of discarded code to address 0 or 1. */
static void add_die_ranges(GArray *ranges, Dwarf_Die *die, uint64_t code_start)
{
	struct die_range die_range = { .die = dwarf_dieoffset(die) };
	Dwarf_Addr base;

	for (ptrdiff_t offset = 0;
	     (offset = dwarf_ranges(die, offset, &base, &die_range.range.start,
				    &die_range.range.end)) > 0;) {
		if (die_range.range.start >= code_start &&
		    die_range.range.start < die_range.range.end)
			g_array_append_val(ranges, die_range);
	}
}

/*
 * Returns the last offset visited. Stops at a sibling with a lower offset: it is corrupt, and could
 * make the traversal loop.
 */
static Dwarf_Off traverse_children(const struct die_search *search, Dwarf_Die *parent, int nesting)
{
	Dwarf_Off last_offset = dwarf_dieoffset(parent);
	Dwarf_Die die;

	if (nesting > MAX_NESTING || dwarf_child(parent, &die))
		return last_offset;
	while (dwarf_dieoffset(&die) > last_offset) {
		const int tag = dwarf_tag(&die);

		if (tag == search->tag)
			add_die_ranges(search->ranges, &die, search->code_start);
		last_offset = search->should_descend(tag)
				      ? traverse_children(search, &die, nesting + 1)
				      : dwarf_dieoffset(&die);
		if (dwarf_siblingof(&die, &die))
			break;
	}
	return last_offset;
}

static bool is_namespace(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static bool is_block(int tag)
{
	return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
	       tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static bool can_hold_functions(int tag)
{
	return is_namespace(tag) || tag == DW_TAG_lexical_block || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

static GArray *collect_die_ranges(const struct dwarf_index *index, Dwarf_Die *root, int tag,
				  bool (*should_descend)(int tag))
{
	const struct die_search search = { .tag = tag,
					   .should_descend = should_descend,
					   .ranges = die_ranges_create(),
					   .code_start = index->sections.code_start };

	traverse_children(&search, root, 0);
	return search.ranges;
}

static void unit_destroy(gpointer data)
{
	struct compile_unit *unit = data;

	line_table_destroy(unit->lines);
	g_array_unref(unit->functions);
	g_free(unit);
}

static void index_units(struct dwarf_index *index, const struct elf_file *file)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	for (size_t i = 1; !dwarf_get_units(index->dwarf, unit, &unit, NULL, NULL, &die, NULL);
	     i++) {
		if (die.addr)
			add_die_ranges(index->unit_ranges, &die, index->sections.code_start);
		if (i % UNITS_BETWEEN_RELEASES == 0)
			elf_file_release_pages(file);
	}
	address_ranges_sort(index->unit_ranges);
}

struct dwarf_index *dwarf_index_create(const struct elf_file *file, Dwarf *dwarf,
				       uint64_t code_start, struct name_pool *names)
{
	const struct elf_section lines = elf_file_find_section(file, ".debug_line");
	const struct elf_section strings = elf_file_find_section(file, ".debug_str");
	const struct elf_section line_strings = elf_file_find_section(file, ".debug_line_str");
	struct dwarf_index *index = g_new(struct dwarf_index, 1);

	*index = (struct dwarf_index){
		.dwarf = dwarf,
		.names = names,
		.sections = { elf_section_get_bytes(&lines), elf_section_get_strings(&strings),
			      elf_section_get_strings(&line_strings), file->big_endian,
			      code_start },
		.unit_ranges = die_ranges_create(),
		.units = g_hash_table_new_full(NULL, NULL, NULL, unit_destroy),
		.calls = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
	};
	die_name_cache_init(&index->die_names, names);
	index_units(index, file);
	return index;
}

void dwarf_index_destroy(struct dwarf_index *index)
{
	if (!index)
		return;
	g_array_unref(index->unit_ranges);
	g_hash_table_unref(index->units);
	g_hash_table_unref(index->calls);
	die_name_cache_deinit(&index->die_names);
	g_free(index);
}

static uint64_t get_unsigned_attribute(Dwarf_Die *die, unsigned int name, uint64_t default_value)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? default_value : value;
}

static const char *get_string_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* libdw opens a skeleton's .dwo file by its path, which would block on a FIFO. */
static bool has_regular_dwo_file(Dwarf_Die *skeleton)
{
	const char *directory = get_string_attribute(skeleton, DW_AT_comp_dir);
	const char *name = get_string_attribute(skeleton, DW_AT_dwo_name);

	if (!name)
		name = get_string_attribute(skeleton, DW_AT_GNU_dwo_name);
	if (!name || !directory)
		return false;

	g_autofree char *path = g_build_filename(*name == '/' ? "" : directory, name, NULL);
	AUTO_CLOSE const int fd = file_open_regular(path);

	return fd >= 0;
}

/* Returns the split unit of `die` if libdw finds one with the same id, and otherwise `die`. */
static Dwarf_Die find_unit_root(Dwarf_Die *die)
{
	Dwarf_Die split;

	if (!has_regular_dwo_file(die))
		return *die;
	if (dwarf_cu_info(die->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL))
		return *die;
	return split.addr ? split : *die;
}

static struct compile_unit *load_unit(struct dwarf_index *index, Dwarf_Die *die)
{
	gpointer key = GSIZE_TO_POINTER(dwarf_dieoffset(die));
	struct compile_unit *unit = g_hash_table_lookup(index->units, key);

	if (unit)
		return unit;
	unit = g_new0(struct compile_unit, 1);
	unit->lines = line_table_create(&index->sections,
					get_unsigned_attribute(die, DW_AT_stmt_list, UINT64_MAX),
					get_string_attribute(die, DW_AT_comp_dir));
	unit->root = find_unit_root(die);
	unit->functions = collect_die_ranges(index, &unit->root, DW_TAG_subprogram, is_namespace);
	address_ranges_sort(unit->functions);
	g_hash_table_insert(index->units, key, unit);
	return unit;
}

/*
 * Lambdas and local classes are nested in types and functions. Those are most of a unit, so they
 * are searched only after a miss.
 */
static const struct die_range *find_function(const struct dwarf_index *index,
					     struct compile_unit *unit, uint64_t address)
{
	if (!unit->searched_deep && !address_ranges_find(unit->functions, address)) {
		unit->searched_deep = true;
		g_array_unref(unit->functions);
		unit->functions = collect_die_ranges(index, &unit->root, DW_TAG_subprogram,
						     can_hold_functions);
		address_ranges_sort(unit->functions);
	}
	return address_ranges_find(unit->functions, address);
}

static const GArray *load_calls(struct dwarf_index *index, const struct compile_unit *unit,
				Dwarf_Off function)
{
	Dwarf_Die die;

	if (!dwarf_offdie(dwarf_cu_getdwarf(unit->root.cu), function, &die))
		return NULL;

	GArray *calls = g_hash_table_lookup(index->calls, die.addr);

	if (calls)
		return calls;
	if (index->cached_call_count > MAX_CACHED_CALLS) {
		g_hash_table_remove_all(index->calls);
		index->cached_call_count = 0;
	}
	calls = collect_die_ranges(index, &die, DW_TAG_inlined_subroutine, is_block);
	index->cached_call_count += calls->len;
	g_hash_table_insert(index->calls, die.addr, calls);
	return calls;
}

/* Each inlined call gives the function of one entry, and the file and line of the next. */
static size_t add_calls(struct dwarf_index *index, struct compile_unit *unit, const GArray *calls,
			uint64_t address, struct source_line *lines)
{
	size_t count = 0;
	Dwarf_Die die;

	for (size_t i = calls->len; i-- && count < MAX_INLINE_DEPTH;) {
		const struct die_range *call = &g_array_index(calls, struct die_range, i);

		if (!address_range_contains(&call->range, address) ||
		    !dwarf_offdie(dwarf_cu_getdwarf(unit->root.cu), call->die, &die))
			continue;
		lines[count++].inlined_function = die_name_cache_lookup(&index->die_names, &die);
		lines[count] = (struct source_line){
			.file = line_table_get_path(
				unit->lines,
				get_unsigned_attribute(&die, DW_AT_call_file, UINT64_MAX),
				index->names),
			.line = (uint32_t)get_unsigned_attribute(&die, DW_AT_call_line, 0),
		};
	}
	return count;
}

size_t dwarf_index_find_lines(struct dwarf_index *index, uint64_t address,
			      struct source_line lines[MAX_INLINE_DEPTH + 1])
{
	const struct die_range *die_range = address_ranges_find(index->unit_ranges, address);
	Dwarf_Die unit_die;
	uint64_t file;

	lines[0] = (struct source_line){ 0 };
	if (!die_range || !dwarf_offdie(index->dwarf, die_range->die, &unit_die))
		return 0;

	struct compile_unit *unit = load_unit(index, &unit_die);
	const struct die_range *function = find_function(index, unit, address);
	const GArray *calls = function ? load_calls(index, unit, function->die) : NULL;

	if (line_table_find(unit->lines, address, &file, &lines[0].line))
		lines[0].file = line_table_get_path(unit->lines, file, index->names);
	return calls ? add_calls(index, unit, calls, address, lines) : 0;
}
