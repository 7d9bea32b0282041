/* The functions of a binary, by ELF address. */
#pragma once

#include "symbolize/address_range.h"
#include "symbolize/elf/elf_file.h"
#include "symbolize/name_pool.h"

struct symbol {
	struct address_range range;
	const char *name; /* as in the string table: mangled */
	uint8_t binding;
	bool sized;
	bool indirect; /* STT_GNU_IFUNC: the address is that of the resolver */
	bool label;    /* STT_NOTYPE, as is common in assembly */
};

/* A table is a GArray of struct symbol: add one or more sections to it, then finish it. */
GArray *symtab_create(void);

/* Adds the SHT_SYMTAB or SHT_DYNSYM of `file`, which may be NULL; false if there is none. */
bool symtab_add(GArray *symtab, const struct elf_file *file, uint32_t type);
void symtab_finish(GArray *symtab);

/* The function that contains `address`, or NULL. Selects among aliases as perf does. */
const struct symbol *symtab_find(GArray *symtab, uint64_t address, struct name_pool *names);

/* The name of the IFUNC whose resolver starts at `address`, or NULL. */
const char *symtab_find_ifunc_name(GArray *symtab, uint64_t address);

/* Whether the first function that starts above `address` has this name among its aliases. */
bool symtab_next_is(GArray *symtab, uint64_t address, const char *name);

/* A symbol table's entries and the strings that they point into. */
struct elf_symbols {
	Elf_Data *entries;
	struct bytes names;
};

struct elf_symbols elf_symbols_from_section(const struct elf_file *file, size_t section_index);

/* Reads entry `i` and returns its name, which may be empty; NULL if `i` is out of range. */
const char *elf_symbols_get(const struct elf_symbols *symbols, size_t i, GElf_Sym *entry);
