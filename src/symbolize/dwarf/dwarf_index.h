/* Maps an address to its source file, line and inlined functions, from DWARF. */
#pragma once

#include "symbolize/elf/elf_file.h"
#include "symbolize/name_pool.h"

#include <elfutils/libdw.h>

#define MAX_INLINE_DEPTH 128

struct source_line {
	const char *inlined_function; /* the name of an inlined function, or NULL */
	const char *file;
	uint32_t line;
};

struct dwarf_index;

/*
 * Opens `file` in libdw with only the sections that are used, decompressed and validated. `shared`
 * is the dwz supplementary file, or NULL. Returns NULL if there is no usable DWARF.
 */
Dwarf *dwarf_open_checked(struct elf_file *file, Dwarf *shared);

/* `code_start` is the lowest address of code in the binary. */
struct dwarf_index *dwarf_index_create(const struct elf_file *file, Dwarf *dwarf,
				       uint64_t code_start, struct name_pool *names);
void dwarf_index_destroy(struct dwarf_index *index);

/*
 * Fills `lines`, innermost first, and returns the number of inlined functions. The entry after
 * those is for the enclosing non-inlined function, and is always filled.
 */
size_t dwarf_index_find_lines(struct dwarf_index *index, uint64_t address,
			      struct source_line lines[MAX_INLINE_DEPTH + 1]);
