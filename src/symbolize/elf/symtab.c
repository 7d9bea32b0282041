#include "symbolize/elf/symtab.h"

#define MAX_ALIASES 256

GArray *symtab_create(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct symbol));
}

struct elf_symbols elf_symbols_from_section(const struct elf_file *file, size_t section_index)
{
	Elf_Scn *scn = elf_getscn(file->elf, section_index);
	GElf_Shdr header;

	if (!scn || !gelf_getshdr(scn, &header))
		return (struct elf_symbols){ 0 };

	const struct elf_section strings = { .scn = elf_getscn(file->elf, header.sh_link) };

	return (struct elf_symbols){ elf_getdata(scn, NULL), elf_section_get_strings(&strings) };
}

const char *elf_symbols_get(const struct elf_symbols *symbols, size_t i, GElf_Sym *entry)
{
	if (i > INT_MAX || !symbols->entries || !symbols->entries->d_buf ||
	    !gelf_getsym(symbols->entries, (int)i, entry))
		return NULL;
	return entry->st_name < symbols->names.size
		       ? (const char *)symbols->names.data + entry->st_name
		       : "";
}

/* Labels that begin with $ or . are mapping symbols or assembler-local labels. */
static bool is_code_symbol(const GElf_Sym *entry, const char *name)
{
	const int type = GELF_ST_TYPE(entry->st_info);

	if (!entry->st_name || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE)
		return false;
	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && *name != '$' && *name != '.');
}

static void add_entry(GArray *symtab, const struct elf_file *file, const GElf_Sym *entry,
		      const char *name)
{
	const uint64_t start = elf_file_get_code_address(file, entry->st_value);
	struct symbol symbol = {
		.range = { start, start + entry->st_size },
		.name = name,
		.binding = GELF_ST_BIND(entry->st_info),
		.sized = entry->st_size,
		.indirect = GELF_ST_TYPE(entry->st_info) == STT_GNU_IFUNC,
		.label = GELF_ST_TYPE(entry->st_info) == STT_NOTYPE,
	};
	GElf_Shdr section;

	if (!symbol.sized || symbol.label) {
		if (!gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR) || start < section.sh_addr)
			return;
		if (!symbol.sized)
			symbol.range.end = section.sh_addr + section.sh_size;
	}
	g_array_append_val(symtab, symbol);
}

bool symtab_add(GArray *symtab, const struct elf_file *file, uint32_t type)
{
	const size_t initial_count = symtab->len;

	for (struct elf_section section = { 0 }; file && elf_file_next_section(file, &section);) {
		if (section.header.sh_type != type)
			continue;

		const struct elf_symbols symbols =
			elf_symbols_from_section(file, elf_ndxscn(section.scn));
		const char *name;
		GElf_Sym entry;

		for (size_t i = 0; (name = elf_symbols_get(&symbols, i, &entry)); i++) {
			if (is_code_symbol(&entry, name))
				add_entry(symtab, file, &entry, name);
		}
		break;
	}
	return symtab->len > initial_count;
}

/* A label within a function does not split it. */
static void drop_inner_labels(GArray *symtab)
{
	struct symbol *symbols = (struct symbol *)symtab->data;
	uint64_t covered_end = 0;
	guint kept_count = 0;

	for (size_t i = 0; i < symtab->len; i++) {
		if (symbols[i].sized)
			covered_end = MAX(covered_end, symbols[i].range.end);
		if (symbols[i].sized || !symbols[i].label || symbols[i].range.start >= covered_end)
			symbols[kept_count++] = symbols[i];
	}
	g_array_set_size(symtab, kept_count);
}

void symtab_finish(GArray *symtab)
{
	address_ranges_sort(symtab);
	drop_inner_labels(symtab);

	struct symbol *symbols = (struct symbol *)symtab->data;
	uint64_t next_start = UINT64_MAX;

	for (size_t i = symtab->len; i--;) {
		if (i + 1 < symtab->len && symbols[i + 1].range.start > symbols[i].range.start)
			next_start = symbols[i + 1].range.start;
		if (!symbols[i].sized)
			symbols[i].range.end = MIN(symbols[i].range.end, next_start);
	}
}

/* perf compares mangled names after demangling, and other names with their version suffix. */
static const char *get_comparison_name(const struct symbol *symbol, struct name_pool *names)
{
	const bool mangled =
		g_str_has_prefix(symbol->name, "_Z") || g_str_has_prefix(symbol->name, "_R");

	return names && mangled ? name_pool_demangle(names, symbol->name) : symbol->name;
}

/* The order of perf's choose_best_symbol(). A tie selects the earlier symbol in the file. */
static bool is_preferred_alias(const struct symbol *a, const struct symbol *b,
			       struct name_pool *names)
{
	if (a->sized != b->sized)
		return a->sized;
	if ((a->binding == STB_WEAK) != (b->binding == STB_WEAK))
		return b->binding == STB_WEAK;
	if ((a->binding == STB_GLOBAL) != (b->binding == STB_GLOBAL))
		return a->binding == STB_GLOBAL;

	const char *left = get_comparison_name(a, names);
	const char *right = get_comparison_name(b, names);

	if (strspn(left, "_") != strspn(right, "_"))
		return strspn(left, "_") < strspn(right, "_");
	return strlen(left) >= strlen(right);
}

const struct symbol *symtab_find(GArray *symtab, uint64_t address, struct name_pool *names)
{
	const struct symbol *symbols = (const struct symbol *)symtab->data;
	const struct symbol *last = address_ranges_find(symtab, address);
	const struct symbol *best = last;

	if (!last)
		return NULL;
	for (const struct symbol *alias = last; alias > symbols && last - alias < MAX_ALIASES;) {
		if ((--alias)->range.start != last->range.start)
			break;
		/* A sized alias determines the end of the function. */
		if (is_preferred_alias(alias, best, names))
			best = address_range_contains(&alias->range, address) || !best->sized
				       ? alias
				       : best;
	}
	return *best->name && address_range_contains(&best->range, address) ? best : NULL;
}

const char *symtab_find_ifunc_name(GArray *symtab, uint64_t address)
{
	const struct symbol *symbols = (const struct symbol *)symtab->data;
	const size_t end = address_ranges_upper_bound(symtab, address);
	const struct symbol *best = NULL;

	for (size_t i = end; i-- && end - i <= MAX_ALIASES && symbols[i].range.start == address;) {
		if (symbols[i].indirect && (!best || is_preferred_alias(&symbols[i], best, NULL)))
			best = &symbols[i];
	}
	return best ? best->name : NULL;
}

bool symtab_next_is(GArray *symtab, uint64_t address, const char *name)
{
	const struct symbol *symbols = (const struct symbol *)symtab->data;
	const size_t first = address_ranges_upper_bound(symtab, address);

	for (size_t i = first; i < MIN(symtab->len, first + MAX_ALIASES); i++) {
		if (symbols[i].range.start == symbols[first].range.start &&
		    !strcmp(symbols[i].name, name))
			return true;
	}
	return false;
}
