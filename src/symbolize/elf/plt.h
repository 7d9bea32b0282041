/* The stubs of a binary's procedure linkage table. */
#pragma once

#include "symbolize/elf/symtab.h"

/* Returns a symbol table in which each stub has the name of its target function. */
GArray *plt_read(const struct elf_file *file, GArray *symtab);
