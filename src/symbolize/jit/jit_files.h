/* Finds the perf map and the jitdump of a process, and looks up addresses in them. */
#pragma once

#include "process/address_space.h"
#include "symbolize/dso_loader.h"

/* Reads the jitdump that `space` mapped on the first call. Returns NULL if there is none. */
struct jit_symbol_table *jit_files_load_jitdump(struct dso_table *dsos,
						const struct address_space *space);

/*
 * Looks `address` up in the jitdump, then in the perf map, and sets space->perf_map. Sets
 * `missing_dso` to the file that is missing or ambiguous at the address, or to NULL.
 */
struct jit_symbol jit_files_find_symbol(struct dso_table *dsos, struct address_space *space,
					uint64_t address, struct dso **missing_dso);
