/* Unwinds the user stack dump of a sample that was recorded with --call-graph dwarf. */
#pragma once

#include "unwind/cfi_cache.h"
#include "unwind/unwind_state.h"

struct unwound_frame {
	uint64_t ip; /* the run-time address */
	uint64_t sp;
	bool is_return_address;
};

struct unwind_result {
	uint32_t depth;
	bool has_rejected_frame; /* frames[depth] is valid, but is unmapped or exceeds max_depth */
	enum stack_ending ending;
	uint64_t failed_read_end; /* as in struct unwind_state */
};

/*
 * Fills `frames`, which has max_depth + 1 elements, leaf first. `initial_state` must have the
 * program counter and the stack pointer. The result does not depend on the contents of `cache`.
 */
struct unwind_result unwind_stack(const struct unwind_state *initial_state,
				  const struct address_space_snapshot *space,
				  struct cfi_cache *cache, struct unwound_frame *frames,
				  uint32_t max_depth);
