/*
 * Linkers order and size PLT stubs differently, so an index gives wrong names. Instead each stub is
 * decoded to find the GOT slot that it jumps through, whose relocation names the target.
 */
#include "symbolize/elf/plt.h"

#include "base/cleanup.h"
#include "base/idmap.h"

/* A candidate for the start of a PLT stub. */
struct plt_stub {
	struct cursor code;
	uint64_t address;
	uint64_t got; /* the value of %ebx on i386 */
};

struct stub_format {
	uint16_t machine;
	uint8_t alignment;
	uint8_t max_size;
	uint64_t (*decode_slot)(struct plt_stub *stub); /* returns 0 if the code is not a stub */
};

/* Advances `code` past `bytes` if they are next, and returns whether they were. */
static bool skip_prefix(struct cursor *code, const char *bytes)
{
	const size_t size = strlen(bytes);

	if (cursor_get_remaining(code) < size || memcmp(code->position, bytes, size) != 0)
		return false;
	cursor_skip(code, size);
	return true;
}

static uint64_t decode_x86_64_slot(struct plt_stub *stub)
{
	const uint8_t *start = stub->code.position;

	skip_prefix(&stub->code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip_prefix(&stub->code, "\x41\xbb"))     /* mold's mov $index, %r11d */
		cursor_skip(&stub->code, 4);
	skip_prefix(&stub->code, "\xf2"); /* bnd */
	if (!skip_prefix(&stub->code, "\xff\x25"))
		return 0;

	const int64_t displacement = sign_extend(cursor_read_u32(&stub->code), 4);

	return stub->address + (stub->code.position - start) + displacement;
}

static uint64_t decode_i386_slot(struct plt_stub *stub)
{
	skip_prefix(&stub->code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (skip_prefix(&stub->code, "\xb9"))	      /* mold's mov $offset, %ecx */
		cursor_skip(&stub->code, 4);
	if (skip_prefix(&stub->code, "\xff\xa3"))
		return (uint32_t)(stub->got + cursor_read_u32(&stub->code));
	return skip_prefix(&stub->code, "\xff\x25") ? cursor_read_u32(&stub->code) : 0;
}

/* adrp x16, page; ldr x17, [x16, offset] */
static uint64_t decode_arm64_slot(struct plt_stub *stub)
{
	const uint32_t adrp = cursor_read_u32(&stub->code);
	const uint32_t ldr = cursor_read_u32(&stub->code);

	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;

	const uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	const int64_t displacement = (int64_t)(pages << 43) >> 31;

	return (stub->address & ~UINT64_C(0xfff)) + displacement +
	       (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

static uint32_t decode_arm_immediate(uint32_t instruction)
{
	const uint64_t replicated = (instruction & 0xff) * UINT64_C(0x100000001);

	return (uint32_t)(replicated >> (instruction >> 8 & 0xf) * 2);
}

/* add ip, pc, high; one or two of add ip, ip, middle; ldr pc, [ip, low]! */
static uint64_t decode_arm_slot(struct plt_stub *stub)
{
	uint32_t instruction = cursor_read_u32(&stub->code);
	uint32_t slot = (uint32_t)stub->address + 8;

	if (instruction >> 12 != 0xe28fc)
		return 0;
	do {
		slot += decode_arm_immediate(instruction);
		instruction = cursor_read_u32(&stub->code);
	} while (instruction >> 12 == 0xe28cc);
	return instruction >> 12 == 0xe5bcf ? slot + (instruction & 0xfff) : 0;
}

/* larl %r1, slot */
static uint64_t decode_s390x_slot(struct plt_stub *stub)
{
	if (!skip_prefix(&stub->code, "\xc0\x10"))
		return 0;
	return stub->address + 2 * sign_extend(cursor_read_u32(&stub->code), 4);
}

static const struct stub_format formats[] = {
	{ EM_X86_64, 8, 16, decode_x86_64_slot }, { EM_386, 8, 16, decode_i386_slot },
	{ EM_AARCH64, 4, 16, decode_arm64_slot }, { EM_ARM, 4, 16, decode_arm_slot },
	{ EM_S390, 4, 32, decode_s390x_slot },
};

static bool get_relocation(Elf_Data *data, int i, GElf_Rela *relocation)
{
	GElf_Rel rel;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, i, relocation);
	if (!gelf_getrel(data, i, &rel))
		return false;
	*relocation = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

/* A relocation without a symbol gives the address of an IFUNC's resolver. */
static const char *get_target_name(const GElf_Rela *relocation, const struct elf_symbols *symbols,
				   GArray *symtab)
{
	GElf_Sym entry;

	if (GELF_R_SYM(relocation->r_info))
		return elf_symbols_get(symbols, GELF_R_SYM(relocation->r_info), &entry);
	return symtab_find_ifunc_name(symtab, relocation->r_addend);
}

/* `slots` maps a GOT slot to the 1-based index of the stub that jumps through it. */
static void set_stub_names(GArray *stubs, const struct idmap *slots, const struct elf_file *file,
			   GArray *symtab)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (section.header.sh_type != SHT_RELA && section.header.sh_type != SHT_REL)
			continue;

		const struct elf_symbols symbols =
			elf_symbols_from_section(file, section.header.sh_link);
		Elf_Data *data = elf_getdata(section.scn, NULL);
		GElf_Rela relocation;

		for (int i = 0; data && get_relocation(data, i, &relocation); i++) {
			const size_t position = idmap_get(slots, relocation.r_offset);
			const char *name =
				position ? get_target_name(&relocation, &symbols, symtab) : NULL;

			if (name)
				g_array_index(stubs, struct symbol, position - 1).name = name;
		}
	}
}

static void find_stubs(GArray *stubs, struct idmap *slots, const struct elf_file *file,
		       const struct elf_section *section, const struct stub_format *format)
{
	const struct elf_section got = elf_file_find_section(file, ".got.plt");
	const uint64_t got_address =
		(got.scn ? got : elf_file_find_section(file, ".got")).header.sh_addr;
	const struct bytes code = elf_section_get_bytes(section);

	for (size_t offset = 0; offset < code.size; offset += format->alignment) {
		const size_t size = MIN(code.size - offset, format->max_size);
		struct plt_stub stub = { .code = cursor_from_buffer(code.data + offset, size,
								    file->big_endian),
					 .address = section->header.sh_addr + offset,
					 .got = got_address };
		const uint64_t slot = format->decode_slot(&stub);
		const struct symbol symbol = { .range = { stub.address, stub.address + size },
					       .name = "",
					       .sized = true };

		if (slot && !stub.code.overrun) {
			g_array_append_val(stubs, symbol);
			idmap_put(slots, slot, stubs->len);
		}
	}
}

GArray *plt_read(const struct elf_file *file, GArray *symtab)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	CLEANUP(idmap_deinit) struct idmap slots = { 0 };
	GArray *stubs = symtab_create();

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (formats[i].machine != file->header.e_machine)
			continue;
		for (size_t j = 0; j < G_N_ELEMENTS(sections); j++) {
			const struct elf_section section = elf_file_find_section(file, sections[j]);

			find_stubs(stubs, &slots, file, &section, &formats[i]);
		}
	}
	set_stub_names(stubs, &slots, file, symtab);
	address_ranges_sort(stubs);
	return stubs;
}
