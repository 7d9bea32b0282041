#include "symbolize/binary.h"

#include "base/cleanup.h"
#include "symbolize/dwarf/eh_frame.h"
#include "symbolize/elf/plt.h"
#include "symbolize/elf/section_decompressor.h"

#define MAX_MINI_DEBUG_INFO (1 << 30)
#define MIN_PAGE_SIZE UINT64_C(4096)

const struct elf_file *binary_get_elf_file(const struct binary *binary)
{
	return binary->code ? binary->code : binary->debug;
}

static bool has_section(const struct elf_file *file, const char *name)
{
	return file && elf_file_find_section(file, name).scn;
}

/* The files that older versions of perf inject --jit write have no program headers. */
static void add_text_segment(struct binary *binary, const struct elf_file *file)
{
	const struct elf_section text = elf_file_find_section(file, ".text");
	const GElf_Phdr segment = { .p_type = PT_LOAD,
				    .p_flags = PF_R | PF_X,
				    .p_offset = text.header.sh_offset,
				    .p_vaddr = text.header.sh_addr,
				    .p_filesz = text.header.sh_size,
				    .p_memsz = text.header.sh_size };

	if (text.scn && file->header.e_type == ET_DYN)
		g_array_append_val(binary->segments, segment);
}

/* Ignores the e_entry of a shared library, except for the dynamic loader's. */
static void read_segments(struct binary *binary)
{
	const struct elf_file *file = binary_get_elf_file(binary);
	const char *path = binary->identity->path;
	bool is_program =
		file->header.e_type == ET_EXEC || strstr(path, "/ld-") || strstr(path, "/ld64.");
	GElf_Phdr segment;

	binary->segments = g_array_new(FALSE, FALSE, sizeof(segment));
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		is_program |= segment.p_type == PT_INTERP;
		if (segment.p_type == PT_LOAD)
			g_array_append_val(binary->segments, segment);
	}
	if (!binary->segments->len)
		add_text_segment(binary, file);
	if (is_program)
		binary->entry = elf_file_get_code_address(file, file->header.e_entry);
}

/* Without a build id, a file for another architecture can still be rejected. */
static bool matches_arch(const struct elf_file *file, enum arch arch)
{
	static const uint16_t machines[][2] = {
		[ARCH_X86_64] = { EM_X86_64, EM_386 }, [ARCH_I386] = { EM_386, EM_X86_64 },
		[ARCH_ARM64] = { EM_AARCH64, EM_ARM }, [ARCH_ARM] = { EM_ARM, EM_AARCH64 },
		[ARCH_S390X] = { EM_S390, EM_S390 },   [ARCH_RISCV64] = { EM_RISCV, EM_RISCV },
		[ARCH_PPC64] = { EM_PPC64, EM_PPC },
	};
	const uint16_t machine = file->header.e_machine;

	return !arch || machine == machines[arch][0] || machine == machines[arch][1];
}

struct binary *binary_create(const struct resolver_setup *setup,
			     const struct binary_identity *identity, struct name_pool *names,
			     struct search_failure *failure)
{
	struct binary binary = { .setup = setup, .identity = identity, .names = names };

	binary.code = search_binary_file(setup, identity, failure);
	if (failure->is_ambiguous)
		return NULL;
	if (binary.code && !identity->build_id.size && !matches_arch(binary.code, setup->arch))
		g_clear_pointer(&binary.code, elf_file_destroy);
	if (!has_section(binary.code, ".debug_info") || !has_section(binary.code, ".symtab"))
		binary.debug = search_debug_file(setup, identity, binary.code);
	if (!binary_get_elf_file(&binary))
		return NULL;
	binary.build_id = build_id_to_string(&binary_get_elf_file(&binary)->build_id);
	binary.gopclntab = gopclntab_create(binary.code);
	read_segments(&binary);
	return g_memdup2(&binary, sizeof(binary));
}

void binary_destroy(struct binary *binary)
{
	if (!binary)
		return;
	dwarf_index_destroy(binary->dwarf_index);
	dwarf_cfi_end(binary->eh_frame);
	dwarf_end(binary->dwarf);
	dwarf_end(binary->shared_dwarf);
	g_clear_pointer(&binary->symtab, g_array_unref);
	g_clear_pointer(&binary->plt, g_array_unref);
	g_array_unref(binary->segments);
	elf_file_destroy(binary->code);
	elf_file_destroy(binary->debug);
	elf_file_destroy(binary->mini);
	elf_file_destroy(binary->shared);
	g_free(binary->gopclntab);
	g_free(binary->build_id);
	g_free(binary);
}

/*
 * The segments of a debug file have no valid file offsets. A map whose size equals that of the
 * executable segment, rounded to a common page size, is assumed to be that segment.
 */
static bool translate_by_segment_size(const GElf_Phdr *segment, const struct map *map, uint64_t ip,
				      uint64_t *address)
{
	for (uint64_t page = MIN_PAGE_SIZE; page <= 65536 && (segment->p_flags & PF_X); page *= 4) {
		const uint64_t start = segment->p_vaddr & -page;
		const uint64_t end = (segment->p_vaddr + segment->p_memsz + page - 1) & -page;

		if (end - start == map->end - map->start) {
			*address = start + (ip - map->start);
			return true;
		}
	}
	return false;
}

/* With lld and mold, segments share pages, so `ip` selects the segment, not the map's offset. */
bool binary_translate_address(const struct binary *binary, const struct map *map, uint64_t ip,
			      uint64_t *address)
{
	if (map->offset_in_image && binary->segments->len) {
		*address =
			(g_array_index(binary->segments, GElf_Phdr, 0).p_vaddr & -MIN_PAGE_SIZE) +
			ip - map->base;
		return true;
	}
	for (size_t i = 0; i < binary->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);
		const uint64_t offset = ip - map->base - segment->p_offset;

		if (!binary->code && translate_by_segment_size(segment, map, ip, address))
			return true;
		if (binary->code && offset < segment->p_filesz) {
			*address = segment->p_vaddr + offset;
			return true;
		}
	}
	return false;
}

struct bytes binary_get_bytes(const struct binary *binary, uint64_t address)
{
	for (size_t i = 0; binary->code && i < binary->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);
		const struct bytes image = binary->code->image;
		struct cursor file = cursor_from_buffer(image.data, image.size, false);
		const uint64_t offset = address - segment->p_vaddr;

		if (offset < segment->p_filesz) {
			cursor_skip(&file, segment->p_offset);
			cursor_skip(&file, offset);
			return cursor_read_bytes(&file, segment->p_filesz - offset);
		}
	}
	return (struct bytes){ 0 };
}

/* .gnu_debugdata is an xz-compressed ELF file with the symbols that .dynsym lacks. */
static struct elf_file *open_mini_debug_info(struct elf_file *file)
{
	const struct elf_section section = elf_file_find_section(file, ".gnu_debugdata");
	const struct bytes compressed = elf_section_get_bytes(&section);
	AUTO_CLOSE const int fd =
		compressed.size
			? elf_file_decompress(file, SECTION_XZ, compressed, MAX_MINI_DEBUG_INFO)
			: -1;

	return elf_file_create(fd);
}

/* Returns whether `file`, which may be NULL, had a write error. */
static bool report_write_error(const struct binary *binary, struct elf_file *file)
{
	if (!file || !file->write_error)
		return false;
	diagnostics_add(binary->setup->diagnostics, DIAGNOSTIC_UNREADABLE_DEBUG_INFO, 1,
			"%s: cannot decompress its debug information to a temporary file in %s: %s",
			binary->identity->path, g_get_tmp_dir(), file->write_error->message);
	g_clear_error(&file->write_error);
	return true;
}

static GArray *load_symtab(struct binary *binary)
{
	if (binary->symtab)
		return binary->symtab;

	GArray *symtab = symtab_create();
	bool has_symbols = symtab_add(symtab, binary->debug, SHT_SYMTAB);

	if (!has_symbols)
		has_symbols = symtab_add(symtab, binary->code, SHT_SYMTAB);
	if (!has_symbols && binary->code) {
		binary->mini = open_mini_debug_info(binary->code);
		report_write_error(binary, binary->code);
		symtab_add(symtab, binary->code, SHT_DYNSYM);
		symtab_add(symtab, binary->mini, SHT_SYMTAB);
		if (binary->gopclntab)
			gopclntab_add_symbols(binary->gopclntab, symtab);
	}
	symtab_finish(symtab);
	binary->symtab = symtab;
	return symtab;
}

bool binary_is_stripped(const struct binary *binary)
{
	return !has_section(binary->code, ".symtab") && !has_section(binary->debug, ".symtab");
}

const struct symbol *binary_find_symbol(struct binary *binary, uint64_t address)
{
	return symtab_find(load_symtab(binary), address, binary->names);
}

const struct symbol *binary_find_plt_stub(struct binary *binary, uint64_t address)
{
	if (!binary->plt)
		binary->plt = plt_read(binary_get_elf_file(binary), load_symtab(binary));
	return address_ranges_find(binary->plt, address);
}

const char *binary_find_function_name(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = binary_find_symbol(binary, address);
	/* mold gives stubs symbols of their own, such as puts$plt. */
	const struct symbol *stub = !symbol || !symbol->sized || strstr(symbol->name, "$plt")
					    ? binary_find_plt_stub(binary, address)
					    : NULL;

	if (stub && *stub->name) {
		g_autofree char *name =
			g_strconcat(name_pool_demangle(binary->names, stub->name), "@plt", NULL);

		return name_pool_intern(binary->names, name);
	}
	return symbol ? name_pool_demangle(binary->names, symbol->name) : NULL;
}

static struct elf_file *get_dwarf_file(const struct binary *binary)
{
	return has_section(binary->debug, ".debug_info") || !binary->code ? binary->debug
									  : binary->code;
}

static Dwarf *load_dwarf(struct binary *binary)
{
	if (binary->dwarf_opened)
		return binary->dwarf;

	struct elf_file *file = get_dwarf_file(binary);
	const bool has_debug_info = has_section(file, ".debug_info");

	binary->dwarf_opened = true;
	binary->shared = search_dwz_file(binary->setup, binary->identity->path, file);
	if (binary->shared)
		binary->shared_dwarf = dwarf_open_checked(binary->shared, NULL);
	binary->dwarf = dwarf_open_checked(file, binary->shared_dwarf);
	if (report_write_error(binary, binary->shared))
		return binary->dwarf;
	if (report_write_error(binary, file))
		return binary->dwarf;
	if (has_debug_info && (!binary->dwarf || !has_section(file, ".debug_info")))
		diagnostics_add(binary->setup->diagnostics, DIAGNOSTIC_UNREADABLE_DEBUG_INFO, 1,
				"%s: its DWARF is damaged", binary->identity->path);
	return binary->dwarf;
}

/* Uses the sections, since an executable segment may start at 0 and include the ELF headers. */
static uint64_t find_code_start(const struct elf_file *file)
{
	uint64_t start = UINT64_MAX;

	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (section.header.sh_flags & SHF_EXECINSTR)
			start = MIN(start, section.header.sh_addr);
	}
	return start;
}

size_t binary_find_source_lines(struct binary *binary, uint64_t address,
				struct source_line lines[MAX_INLINE_DEPTH + 1])
{
	if (!binary->dwarf_index && load_dwarf(binary))
		binary->dwarf_index =
			dwarf_index_create(get_dwarf_file(binary), binary->dwarf,
					   find_code_start(get_dwarf_file(binary)), binary->names);
	lines[0] = (struct source_line){ 0 };
	if (binary->dwarf_index)
		return dwarf_index_find_lines(binary->dwarf_index, address, lines);
	if (binary->gopclntab)
		lines[0].file = gopclntab_find_line(binary->gopclntab, address, &lines[0].line);
	return 0;
}

Dwarf_CFI *binary_get_eh_frame(struct binary *binary)
{
	if (!binary->eh_frame && binary->code)
		binary->eh_frame = eh_frame_open(binary->code);
	return binary->eh_frame;
}

Dwarf_CFI *binary_get_debug_frame(struct binary *binary)
{
	return has_section(get_dwarf_file(binary), ".debug_frame")
		       ? dwarf_getcfi(load_dwarf(binary))
		       : NULL;
}

void binary_release_pages(const struct binary *binary)
{
	elf_file_release_pages(binary->code);
	elf_file_release_pages(binary->debug);
	elf_file_release_pages(binary->mini);
	elf_file_release_pages(binary->shared);
}
