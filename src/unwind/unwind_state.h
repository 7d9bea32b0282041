/* A thread's registers and its stack dump, stepped from a frame to its caller. */
#pragma once

#include "unwind/cfi_row.h"

struct registers {
	uint64_t values[REGISTER_COUNT + 1]; /* the last is the CFA, during a step */
	uint64_t valid_mask;		     /* a bit for each valid element of `values` */
};

struct unwind_state {
	const struct abi *abi;
	struct registers registers;
	struct bytes stack;
	uint64_t stack_start;
	uint32_t stack_capacity; /* as in struct user_snapshot */
	bool big_endian;
	bool interrupted;  /* the program counter is not a return address */
	bool sp_uncertain; /* sp was derived from a frame pointer, whose offset in the frame is
			      unknown */
	uint64_t failed_read_end; /* the end address of the last read outside `stack`, or 0 */
};

enum step_result {
	STEP_DONE,
	STEP_OUTERMOST,
	STEP_FAILED, /* failed_read_end is set if a read was outside the stack dump */
};

/* `mask` is sample_regs_user: the registers that `snapshot` contains. */
void unwind_state_init(struct unwind_state *state, const struct abi *abi, uint64_t mask,
		       const struct user_snapshot *snapshot, bool big_endian);

static inline bool unwind_state_has_register(const struct unwind_state *state, uint64_t number)
{
	return number <= BASE_CFA && state->registers.valid_mask >> number & 1;
}

/* Reads the word at `address` from the stack dump. */
bool unwind_state_read_word(struct unwind_state *state, uint64_t address, uint64_t *value);

/* Evaluates the DWARF expression of `rule`. */
bool unwind_state_evaluate(struct unwind_state *state, const struct register_rule *rule,
			   uint64_t *value);

/* The registers are undefined after any result other than STEP_DONE. */
enum step_result unwind_state_step(struct unwind_state *state, const struct cfi_row *row);
