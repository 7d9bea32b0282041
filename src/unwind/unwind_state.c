#include "unwind/unwind_state.h"

#define X86_64_RAX 0

static void set_register(struct registers *registers, uint8_t number, uint64_t value)
{
	registers->values[number] = value;
	registers->valid_mask |= UINT64_C(1) << number;
}

static uint64_t truncate_to_word(const struct unwind_state *state, uint64_t value)
{
	return state->abi->word_size == 8 ? value : (uint32_t)value;
}

void unwind_state_init(struct unwind_state *state, const struct abi *abi, uint64_t mask,
		       const struct user_snapshot *snapshot, bool big_endian)
{
	const uint64_t *value = snapshot->regs;

	*state = (struct unwind_state){
		.abi = abi,
		.stack = snapshot->stack,
		.stack_capacity = snapshot->stack_capacity,
		.big_endian = big_endian,
		.interrupted = true,
	};
	for (size_t bit = 0; bit < abi->from_perf.size; bit++) {
		if (!(mask >> bit & 1))
			continue;
		if (abi->from_perf.data[bit] != REGISTER_NONE)
			set_register(&state->registers, abi->from_perf.data[bit],
				     truncate_to_word(state, *value));
		value++;
	}
	state->stack_start = state->registers.values[abi->sp];
}

static inline bool read_stack_word(struct unwind_state *state, uint64_t address, uint64_t *value)
{
	const size_t size = state->abi->word_size;
	const uint64_t offset = truncate_to_word(state, address) - state->stack_start;

	if (state->stack.size < size || offset > state->stack.size - size) {
		state->failed_read_end = truncate_to_word(state, address) + size;
		return false;
	}
	*value = load_uint(state->stack.data + offset, size == 8 ? 8 : 4, state->big_endian);
	return true;
}

bool unwind_state_read_word(struct unwind_state *state, uint64_t address, uint64_t *value)
{
	return read_stack_word(state, address, value);
}

static inline bool evaluate_rule(struct unwind_state *state, const struct register_rule *rule,
				 uint64_t *value)
{
	if (rule->ops)
		return unwind_state_evaluate(state, rule, value);
	*value = truncate_to_word(state, state->registers.values[rule->base] + rule->offset);
	return unwind_state_has_register(state, rule->base);
}

/* On arm64 the frame pointer points at its saved copy, from which the CFA can be derived. */
static bool find_cfa(struct unwind_state *state, const struct cfi_row *row, uint64_t *cfa)
{
	const struct abi *abi = state->abi;

	if (!state->sp_uncertain || row->cfa.ops || row->cfa.base != abi->sp)
		return evaluate_rule(state, &row->cfa, cfa);
	for (size_t i = 0; i < row->count; i++) {
		const struct register_rule *rule = &row->rules[i];

		if (rule->target == abi->fp && rule->in_memory && rule->base == BASE_CFA) {
			*cfa = state->registers.values[abi->fp] - rule->offset;
			return unwind_state_has_register(state, abi->fp);
		}
	}
	return false;
}

/* Computes the caller's value of the register rule->target. */
static inline bool restore_register(struct unwind_state *state, const struct register_rule *rule,
				    uint64_t *value)
{
	if (!evaluate_rule(state, rule, value))
		return false;
	if (!rule->in_memory)
		return true;
	if (*value >= state->stack_start || !state->interrupted)
		return read_stack_word(state, *value, value);
	/* CFI may still refer to a register's stack slot after the epilogue has popped it. */
	*value = state->registers.values[rule->target];
	return unwind_state_has_register(state, rule->target);
}

/* The rules refer to the callee's registers, so all are evaluated before any is assigned. */
static void restore_registers(struct unwind_state *state, const struct cfi_row *row, uint64_t cfa)
{
	struct registers *registers = &state->registers;
	uint64_t values[REGISTER_COUNT];

	set_register(registers, BASE_CFA, cfa);

	uint64_t valid_mask = registers->valid_mask;

	/* In a function that has made a call, the return address register is clobbered. */
	if (!state->interrupted || row->return_register == REGISTER_PC)
		valid_mask &= ~(UINT64_C(1) << row->return_register);
	for (size_t i = 0; i < row->count; i++) {
		const uint64_t bit = UINT64_C(1) << row->rules[i].target;

		values[i] = 0;
		valid_mask = restore_register(state, &row->rules[i], &values[i])
				     ? valid_mask | bit
				     : valid_mask & ~bit;
	}
	registers->values[state->abi->sp] = cfa - state->abi->cfa_bias;
	for (size_t i = 0; i < row->count; i++)
		registers->values[row->rules[i].target] = values[i];
	registers->valid_mask = valid_mask;
}

enum step_result unwind_state_step(struct unwind_state *state, const struct cfi_row *row)
{
	const struct abi *abi = state->abi;
	const uint64_t *values = state->registers.values;
	const uint64_t sp = values[abi->sp];
	uint64_t cfa;

	if (row->outermost)
		return STEP_OUTERMOST;
	if (row->after_clone && !unwind_state_has_register(state, X86_64_RAX))
		return STEP_FAILED;
	if (row->after_clone && !values[X86_64_RAX])
		return STEP_OUTERMOST;
	if (!find_cfa(state, row, &cfa))
		return STEP_FAILED;
	restore_registers(state, row, cfa);
	if (!unwind_state_has_register(state, row->return_register) ||
	    !unwind_state_has_register(state, abi->sp))
		return STEP_FAILED;
	if (!values[row->return_register])
		return row->guessed || row->signal ? STEP_FAILED : STEP_OUTERMOST;
	/* Only a signal may switch stacks, and only an interrupted function can have no frame. */
	if (!row->signal && values[abi->sp] < sp + !state->interrupted)
		return STEP_FAILED;
	set_register(&state->registers, REGISTER_PC, values[row->return_register] & abi->pc_mask);
	state->interrupted = row->signal;
	state->sp_uncertain = row->guessed && abi->link != REGISTER_NONE;
	return STEP_DONE;
}
