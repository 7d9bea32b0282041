/*
 * Evaluates the DWARF operations that occur in CFI. Branches are unsupported, so evaluation
 * terminates.
 */
#include "unwind/unwind_state.h"

#include <dwarf.h>

#define MAX_OPERANDS 32

struct operand_stack {
	uint64_t values[MAX_OPERANDS];
	size_t count;
};

static bool push_operand(struct operand_stack *stack, uint64_t value)
{
	if (stack->count == MAX_OPERANDS)
		return false;
	stack->values[stack->count++] = value;
	return true;
}

static bool push_register(struct operand_stack *stack, const struct unwind_state *state,
			  uint64_t number, uint64_t offset)
{
	/* On x86 the return address column denotes the program counter, as in the PLT's CFI. */
	if ((state->abi->machine == EM_X86_64 && number == 16) ||
	    (state->abi->machine == EM_386 && number == 8))
		number = REGISTER_PC;
	return unwind_state_has_register(state, number) &&
	       push_operand(stack, state->registers.values[number] + offset);
}

static bool duplicate_operand(struct operand_stack *stack, uint64_t depth)
{
	return depth < stack->count && push_operand(stack, stack->values[stack->count - 1 - depth]);
}

static bool apply_binary_op(uint8_t atom, uint64_t *left, uint64_t right)
{
	const uint64_t a = *left;
	const int order = ((int64_t)a > (int64_t)right) - ((int64_t)a < (int64_t)right);

	/* clang-format off */
	switch (atom) {
	case DW_OP_plus:  *left = a + right; break;
	case DW_OP_minus: *left = a - right; break;
	case DW_OP_mul:   *left = a * right; break;
	case DW_OP_and:   *left = a & right; break;
	case DW_OP_or:    *left = a | right; break;
	case DW_OP_xor:   *left = a ^ right; break;
	case DW_OP_shl:   *left = right < 64 ? a << right : 0; break;
	case DW_OP_shr:   *left = right < 64 ? a >> right : 0; break;
	case DW_OP_eq:    *left = order == 0; break;
	case DW_OP_ne:    *left = order != 0; break;
	case DW_OP_lt:    *left = order < 0; break;
	case DW_OP_le:    *left = order <= 0; break;
	case DW_OP_gt:    *left = order > 0; break;
	case DW_OP_ge:    *left = order >= 0; break;
	default:          return false;
	}
	/* clang-format on */
	return true;
}

static bool apply_to_top(struct operand_stack *stack, struct unwind_state *state,
			 const Dwarf_Op *op)
{
	uint64_t *top = &stack->values[stack->count - 1];

	if (op->atom == DW_OP_deref)
		return unwind_state_read_word(state, *top, top);
	if (op->atom == DW_OP_plus_uconst) {
		*top += op->number;
		return true;
	}
	stack->count--;
	return op->atom == DW_OP_drop || (stack->count && apply_binary_op(op->atom, top - 1, *top));
}

static bool execute_op(struct operand_stack *stack, struct unwind_state *state, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push_operand(stack, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push_operand(stack, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(stack, state, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(stack, state, op->number, op->number2);
	case DW_OP_call_frame_cfa:
		return push_register(stack, state, BASE_CFA, 0);
	case DW_OP_dup:
	case DW_OP_over:
		return duplicate_operand(stack, op->atom == DW_OP_over);
	case DW_OP_pick:
		return duplicate_operand(stack, op->number);
	default:
		return stack->count && apply_to_top(stack, state, op);
	}
}

bool unwind_state_evaluate(struct unwind_state *state, const struct register_rule *rule,
			   uint64_t *value)
{
	struct operand_stack stack = { 0 };

	for (size_t i = 0; i < rule->op_count; i++) {
		if (!execute_op(&stack, state, &rule->ops[i]))
			return false;
	}
	if (!stack.count)
		return false;
	*value = stack.values[stack.count - 1] & UINT64_MAX >> (64 - 8 * state->abi->word_size);
	return true;
}
