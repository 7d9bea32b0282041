/*
 * libdw reads CFI only from an ELF file, so the record is wrapped in one in memory. Its pointers
 * are PC-relative, and assume that .eh_frame follows the code at the next multiple of 8 bytes.
 */
#include "symbolize/jit/jit_eh_frame.h"

#include <glib.h>

#define SECTION_NAMES "\0.eh_frame"

enum {
	SECTION_EH_FRAME = 1,
	SECTION_STRINGS,
	SECTION_COUNT
};

struct eh_frame_image {
	Elf64_Ehdr header;
	Elf64_Shdr sections[SECTION_COUNT];
	char names[16];
	uint8_t eh_frame[];
};

struct jit_eh_frame {
	struct eh_frame_image *image;
	Elf *elf;
	Dwarf_CFI *cfi;
};

static struct eh_frame_image *build_image(struct bytes bytes, uint64_t code_size, uint16_t machine)
{
	struct eh_frame_image *image = g_malloc(sizeof(*image) + bytes.size);

	*image = (struct eh_frame_image){ .names = SECTION_NAMES };
	image->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     G_BYTE_ORDER == G_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = machine,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct eh_frame_image, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTION_COUNT,
		.e_shstrndx = SECTION_STRINGS,
	};
	image->sections[SECTION_EH_FRAME] = (Elf64_Shdr){
		.sh_name = 1,
		.sh_type = SHT_PROGBITS,
		.sh_addr = (code_size + 7) & ~UINT64_C(7),
		.sh_offset = offsetof(struct eh_frame_image, eh_frame),
		.sh_size = bytes.size,
	};
	image->sections[SECTION_STRINGS] = (Elf64_Shdr){
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct eh_frame_image, names),
		.sh_size = sizeof(SECTION_NAMES),
	};
	memcpy(image->eh_frame, bytes.data, bytes.size);
	return image;
}

struct jit_eh_frame *jit_eh_frame_create(struct bytes bytes, uint64_t code_size, uint16_t machine)
{
	struct jit_eh_frame *eh_frame = g_new(struct jit_eh_frame, 1);

	elf_version(EV_CURRENT);
	eh_frame->image = build_image(bytes, code_size, machine);
	eh_frame->elf = elf_memory((char *)eh_frame->image, sizeof(*eh_frame->image) + bytes.size);
	eh_frame->cfi = dwarf_getcfi_elf(eh_frame->elf);
	return eh_frame;
}

void jit_eh_frame_destroy(struct jit_eh_frame *eh_frame)
{
	dwarf_cfi_end(eh_frame->cfi);
	elf_end(eh_frame->elf);
	g_free(eh_frame->image);
	g_free(eh_frame);
}

Dwarf_CFI *jit_eh_frame_get_cfi(const struct jit_eh_frame *eh_frame)
{
	return eh_frame->cfi;
}
