/*
 * libdw ignores an .eh_frame_hdr section that follows .eh_frame, and then scans the FDEs up to the
 * first terminator. BOLT uses that order, and puts the original FDEs after a terminator.
 */
#include "symbolize/dwarf/eh_frame.h"

Dwarf_CFI *eh_frame_open(struct elf_file *file)
{
	struct elf_section frames = elf_file_find_section(file, ".eh_frame");
	const struct elf_section table = elf_file_find_section(file, ".eh_frame_hdr");

	if (!frames.scn || !table.scn || elf_ndxscn(table.scn) < elf_ndxscn(frames.scn))
		return dwarf_getcfi_elf(file->elf);

	/* Without a section of that name, libdw finds both through PT_GNU_EH_FRAME. */
	GElf_Shdr unnamed = frames.header;

	unnamed.sh_name = 0;
	gelf_update_shdr(frames.scn, &unnamed);

	Dwarf_CFI *cfi = dwarf_getcfi_elf(file->elf);

	gelf_update_shdr(frames.scn, &frames.header);
	return cfi ? cfi : dwarf_getcfi_elf(file->elf);
}
