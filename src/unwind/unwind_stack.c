#include "unwind/unwind_stack.h"

#include "symbolize/sigreturn.h"

/* An address further than this above the stack pointer is on another stack, or is invalid. */
#define MAX_STACK_SIZE (64 << 20)

/* Builds a heuristic row for an address that has none. Returns false if no heuristic applies. */
static bool guess_row(struct cfi_row *row, const struct unwind_state *state,
		      const struct cfi_cache_entry *entry, bool callee_in_vdso)
{
	const struct abi *abi = state->abi;

	if (entry->is_root || !entry->has_frame_pointer)
		return false;
	/* The vDSO calls no other DSO, so only a signal handler returns to it from outside. */
	if (entry->is_vdso && !state->interrupted && !callee_in_vdso) {
		if (abi->machine != EM_AARCH64)
			return false;
		cfi_row_from_sigreturn(row, abi, ARM64_SIGFRAME_REGISTERS_OFFSET);
		return true;
	}
	/* The i386 vDSO's system call entry stores the stack pointer in %ebp. */
	if (entry->is_vdso && abi->machine == EM_386)
		return false;
	return cfi_row_from_frame_pointer(row, abi);
}

/* Returns `default_ending` unless the step failed because the stack dump is too small. */
static enum stack_ending classify_failed_step(const struct unwind_state *state,
					      enum stack_ending default_ending)
{
	const uint64_t needed_size = state->failed_read_end - state->stack_start;

	if (!state->failed_read_end || needed_size > MAX_STACK_SIZE ||
	    needed_size <= state->stack.size)
		return default_ending;
	return state->stack.size < state->stack_capacity ? ENDING_SNAPSHOT_SHORT
							 : ENDING_SNAPSHOT_FULL;
}

static enum stack_ending walk_frames(struct unwind_state *state,
				     const struct address_space_snapshot *space,
				     struct cfi_cache *cache, struct unwound_frame *frames,
				     uint32_t max_depth, struct unwind_result *result)
{
	enum stack_ending ending_on_failure = ENDING_UNKNOWN; /* of the last step */
	bool callee_in_vdso = false;
	struct cfi_row guessed_row;

	for (;;) {
		const struct unwound_frame frame = {
			.ip = state->registers.values[REGISTER_PC],
			.sp = state->registers.values[state->abi->sp],
			.is_return_address = !state->interrupted,
		};
		const struct cfi_cache_entry *entry =
			cfi_cache_lookup(cache, space, frame.ip, frame.is_return_address);
		const bool is_unmapped_caller = result->depth && !entry->is_mapped;
		const struct cfi_row *row = entry->row;

		frames[result->depth] = frame;
		if (is_unmapped_caller || result->depth == max_depth) {
			result->has_rejected_frame = true;
			return is_unmapped_caller ? ending_on_failure : ENDING_MAX_DEPTH;
		}
		result->depth++;
		if (!row) {
			if (!guess_row(&guessed_row, state, entry, callee_in_vdso))
				return entry->ending_without_row;
			row = &guessed_row;
		}
		ending_on_failure = row->guessed ? entry->ending_without_row : ENDING_UNKNOWN;
		callee_in_vdso = entry->is_vdso;

		const enum step_result step = unwind_state_step(state, row);

		if (step == STEP_OUTERMOST)
			return ENDING_COMPLETE;
		if (step == STEP_FAILED)
			return classify_failed_step(state, ending_on_failure);
	}
}

struct unwind_result unwind_stack(const struct unwind_state *initial_state,
				  const struct address_space_snapshot *space,
				  struct cfi_cache *cache, struct unwound_frame *frames,
				  uint32_t max_depth)
{
	struct unwind_state state = *initial_state;
	struct unwind_result result = { 0 };

	result.ending = walk_frames(&state, space, cache, frames, max_depth, &result);
	result.failed_read_end = state.failed_read_end;
	return result;
}
