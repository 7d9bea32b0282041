/*
 * Symbolization, in two steps: a run-time address gives a code location, which processes that map
 * the same binary share, and a location gives one frame, or several if functions are inlined.
 */
#pragma once

#include "process/address_space.h"
#include "symbolize/dso_loader.h"

#define MAX_FRAMES_PER_LOCATION (MAX_INLINE_DEPTH + 1)

struct code_location {
	struct dso *dso; /* NULL outside all executable maps, and in a guest */
	const char *symbol;
	const struct jit_line *jit_line; /* or NULL */
	uint64_t ip;			 /* as in struct frame */
	uint8_t context;
	bool is_return_address : 1; /* lookups use ip - 1, which is in the call instruction */
	bool in_binary : 1;	    /* `ip` is an ELF address in dso->binary */
	bool is_jit : 1;
	bool is_root : 1;	     /* in main() or a thread's entry function */
	bool is_exception_entry : 1; /* the next outer address is not a return address */
};

/* Translates a user address to its DSO and ELF address. Looks up no symbol. */
struct code_location code_location_from_maps(struct dso_table *dsos,
					     const struct address_space_snapshot *space,
					     uint64_t ip, bool is_return_address);

/*
 * Translates an address of any context, and looks up the symbol of kernel and JIT code. Sets
 * `missing_dso` to the DSO whose absence or ambiguity prevents symbolization, or to NULL.
 */
struct code_location code_location_from_address(struct dso_table *dsos, struct address_space *space,
						enum context context, uint64_t ip,
						bool is_return_address, struct dso **missing_dso);

/* Sets `symbol` and `is_root` of a location that is in a binary; may clear `is_return_address`. */
void code_location_symbolize(struct code_location *location, struct dso_table *dsos);

/* Fills `frames`, innermost first, and returns their number, which is at least 1. */
size_t code_location_get_frames(const struct code_location *location, bool with_source_lines,
				struct frame frames[MAX_FRAMES_PER_LOCATION]);
