#include "symbolize/kernel/vmlinux.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "symbolize/elf/elf_file.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* Returns the symbol type letter of nm(1), or 0 if the symbol is not in an allocated section. */
static char get_type_letter(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr section;
	char letter = 'a';

	if (symbol->st_shndx != SHN_ABS) {
		if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
		    !(section.sh_flags & SHF_ALLOC))
			return 0;
		letter = section.sh_type == SHT_NOBITS ? 'b' : 'r';
		if (section.sh_flags & SHF_EXECINSTR)
			letter = 't';
		else if (section.sh_flags & SHF_WRITE && letter == 'r')
			letter = 'd';
	}
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK && letter == 't')
		return 'W';
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
		return letter;
	return g_ascii_toupper(letter);
}

static void read_symbols(Elf *elf, Elf_Scn *section, size_t strings, struct kallsyms *kallsyms)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Ehdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getehdr(elf, &header))
		return;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const int type = GELF_ST_TYPE(symbol.st_info);
		const bool thumb = header.e_machine == EM_ARM && type == STT_FUNC;
		const struct kallsyms_line line = { symbol.st_value & ~(uint64_t)thumb,
						    elf_strptr(elf, strings, symbol.st_name), NULL,
						    get_type_letter(elf, &symbol) };

		if (line.name && *line.name && line.type && type != STT_FILE && type != STT_SECTION)
			kallsyms_add(kallsyms, line);
	}
}

struct kallsyms *vmlinux_read(const char *path, struct build_id *build_id, GError **error)
{
	AUTO_CLOSE const int fd = file_open_regular(path);

	elf_version(EV_CURRENT);

	g_autoptr(Elf) elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	g_autoptr(Kallsyms) kallsyms = kallsyms_create();

	if (!elf || elf_kind(elf) != ELF_K_ELF) {
		fail(error,
		     fd < 0 ? "%s cannot be read"
			    : "%s is not ELF; a vmlinuz is compressed and has no symbols, so use the vmlinux of the kernel's debug package",
		     path);
		return NULL;
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
			read_symbols(elf, section, header.sh_link, kallsyms);
	}
	if (!kallsyms->lines->len) {
		fail(error, "%s is stripped of its symbols", path);
		return NULL;
	}
	*build_id = build_id_from_elf(elf);
	return g_steal_pointer(&kallsyms);
}

struct build_id read_running_kernel_build_id(void)
{
	AUTO_CLOSE const int fd = file_open_regular("/sys/kernel/notes");
	g_autoptr(GString) text = fd < 0 ? NULL : file_read_all(fd, 1 << 20, NULL);
	struct cursor notes =
		cursor_from_buffer(text ? text->str : NULL, text ? text->len : 0, HOST_BIG_ENDIAN);
	struct build_id id = { 0 };

	while (cursor_get_remaining(&notes)) {
		const uint64_t name_size = cursor_read_u32(&notes), size = cursor_read_u32(&notes);
		const uint32_t type = cursor_read_u32(&notes);
		struct cursor name = cursor_split(&notes, (name_size + 3) & ~3ULL);
		const struct bytes body = cursor_read_bytes(&notes, (size + 3) & ~3ULL);

		if (type == NT_GNU_BUILD_ID && !strcmp(cursor_read_string(&name), "GNU") &&
		    body.data) {
			id.size = MIN(size, BUILD_ID_MAX);
			memcpy(id.bytes, body.data, id.size);
		}
	}
	return id;
}
