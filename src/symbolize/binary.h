/* An executable or shared library that was found. Its parts are loaded on demand. */
#pragma once

#include "process/map_tree.h"
#include "symbolize/dwarf/dwarf_index.h"
#include "symbolize/elf/binary_search.h"
#include "symbolize/elf/gopclntab.h"
#include "symbolize/elf/symtab.h"

struct binary {
	const struct resolver_setup *setup;
	const struct binary_identity *identity;
	struct name_pool *names;
	struct elf_file *code;	 /* NULL if only a debug file was found */
	struct elf_file *debug;	 /* a separate debug file, or NULL */
	struct elf_file *mini;	 /* MiniDebugInfo, or NULL */
	struct elf_file *shared; /* the dwz supplementary file, or NULL */
	char *build_id;
	GArray *segments; /* a GElf_Phdr for each PT_LOAD */
	uint64_t entry;	  /* the entry point; 0 in a library */
	GArray *symtab;
	GArray *plt;
	struct gopclntab *gopclntab; /* NULL unless the binary is written in Go */
	bool dwarf_opened;
	Dwarf *dwarf;
	Dwarf *shared_dwarf;
	struct dwarf_index *dwarf_index;
	Dwarf_CFI *eh_frame;
};

/*
 * Returns NULL if no file was found. `failure` is as for search_binary_file(). The other
 * arguments must outlive the result.
 */
struct binary *binary_create(const struct resolver_setup *setup,
			     const struct binary_identity *identity, struct name_pool *names,
			     struct search_failure *failure);
void binary_destroy(struct binary *binary);

/* Returns the binary's own file, or else its debug file. */
const struct elf_file *binary_get_elf_file(const struct binary *binary);

static inline uint16_t binary_get_machine(const struct binary *binary)
{
	return binary_get_elf_file(binary)->header.e_machine;
}

/* Translates `ip`, a run-time address in `map`, to an ELF address. */
bool binary_translate_address(const struct binary *binary, const struct map *map, uint64_t ip,
			      uint64_t *address);

/* The bytes from `address` to the end of its segment; empty if the file does not contain them. */
struct bytes binary_get_bytes(const struct binary *binary, uint64_t address);

/* Whether neither the binary nor its debug file has a full symbol table. */
bool binary_is_stripped(const struct binary *binary);

const struct symbol *binary_find_symbol(struct binary *binary, uint64_t address);
const struct symbol *binary_find_plt_stub(struct binary *binary, uint64_t address);

/* The demangled name of the function or PLT stub at `address`, or NULL. */
const char *binary_find_function_name(struct binary *binary, uint64_t address);

/* As dwarf_index_find_lines(). */
size_t binary_find_source_lines(struct binary *binary, uint64_t address,
				struct source_line lines[MAX_INLINE_DEPTH + 1]);

/* The call frame information in .eh_frame and in .debug_frame, or NULL. */
Dwarf_CFI *binary_get_eh_frame(struct binary *binary);
Dwarf_CFI *binary_get_debug_frame(struct binary *binary);

void binary_release_pages(const struct binary *binary);
