/* The functions and lines in .gopclntab, which Go's runtime needs, so that stripping retains it. */
#pragma once

#include "symbolize/elf/symtab.h"

struct gopclntab;

/* Returns NULL unless `file`, which may be NULL, has a table of Go 1.16 or later. Use g_free(). */
struct gopclntab *gopclntab_create(const struct elf_file *file);

/* Adds each function to `symtab`, which is not yet finished. */
void gopclntab_add_symbols(const struct gopclntab *table, GArray *symtab);

/* Returns the source file of the instruction at `address` and sets `line`, or returns NULL. */
const char *gopclntab_find_line(const struct gopclntab *table, uint64_t address, uint32_t *line);
