/* Symbols for JIT-compiled code, from a perf-PID.map or a jitdump. */
#pragma once

#include "formats/jit/jit_parser.h"
#include "symbolize/resolver_setup.h"

#include <elfutils/libdw.h>

struct jit_symbol_table;

/* What a JIT file says about an address. Each pointer is NULL if it is unknown. */
struct jit_symbol {
	const char *name;
	const struct jit_line *line;
	bool is_ambiguous; /* it has several names, and no timestamps to select one */
};

/* Reads and does not close `fd`. `path` is for diagnostics. */
struct jit_symbol_table *jit_symbol_table_create(const struct resolver_setup *setup, int fd,
						 const char *path, jit_parse_function *parse);
void jit_symbol_table_destroy(struct jit_symbol_table *table);

/* Applies the code loads up to `ts`, and returns the total number applied so far. */
size_t jit_symbol_table_advance(struct jit_symbol_table *table, uint64_t ts);

/* Whether the file is truncated or corrupt, and may lack loads that precede the current time. */
bool jit_symbol_table_is_incomplete(const struct jit_symbol_table *table);

struct jit_symbol jit_symbol_table_find(const struct jit_symbol_table *table, uint64_t address);

/* Returns the CFI of the function at `address`, or NULL. Sets `offset` to the address in that CFI.
 */
Dwarf_CFI *jit_symbol_table_find_cfi(struct jit_symbol_table *table, uint64_t address,
				     uint64_t *offset);
