/* Opens the call frame information in .eh_frame. */
#pragma once

#include "symbolize/elf/elf_file.h"

#include <elfutils/libdw.h>

/* Returns NULL if `file` has none. The caller frees the result with dwarf_cfi_end(). */
Dwarf_CFI *eh_frame_open(struct elf_file *file);
