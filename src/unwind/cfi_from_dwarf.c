/* CFI rows from .eh_frame and .debug_frame, whose rules libdw returns as DWARF expressions. */
#include "unwind/cfi_row.h"

#include <dwarf.h>
#include <stdlib.h>

static bool set_base_offset(struct register_rule *rule, uint64_t base, uint64_t offset)
{
	rule->base = (uint8_t)base;
	rule->offset = (int32_t)offset;
	return base <= BASE_CFA && rule->offset == (int64_t)offset;
}

/* libdw owns `ops`, which is valid until the Dwarf_CFI is freed. */
static bool set_expression(struct register_rule *rule, const Dwarf_Op *ops, size_t count)
{
	rule->ops = ops;
	rule->op_count = (uint8_t)count;
	return count && count <= UINT8_MAX;
}

static bool read_cfa(struct register_rule *rule, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count))
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx)
		return ops->number < REGISTER_PC &&
		       set_base_offset(rule, ops->number, ops->number2);
	return set_expression(rule, ops, count);
}

static bool read_register_rule(struct register_rule *rule, const Dwarf_Op *ops, size_t count,
			       bool simple)
{
	if (simple && ops->atom == DW_OP_regx)
		return ops->number < REGISTER_PC && set_base_offset(rule, ops->number, 0);
	rule->in_memory = ops[count - 1].atom != DW_OP_stack_value;
	count -= !rule->in_memory;
	if (simple)
		return set_base_offset(rule, BASE_CFA, count > 1 ? ops[1].number : 0);
	return set_expression(rule, ops, count);
}

/*
 * libdw reports a register as undefined if neither the CFI nor its ABI table mentions it, as for
 * %rbx. So "undefined" is honored only for the return address, where it marks the outermost frame.
 */
static bool add_register(struct cfi_row *row, Dwarf_Frame *frame, int number, uint8_t target)
{
	struct register_rule rule = { .target = target };
	Dwarf_Op ops_buffer[3];
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, ops_buffer, &ops, &count))
		return false;
	if (!count) {
		row->outermost |= ops && target == row->return_register;
		return true;
	}
	if (!read_register_rule(&rule, ops, count, ops == ops_buffer))
		return target != row->return_register;
	row->rules[row->count++] = rule;
	return true;
}

static bool read_frame(struct cfi_row *row, Dwarf_Frame *frame)
{
	const int column = dwarf_frame_info(frame, NULL, NULL, &row->signal);

	if (column < 0)
		return false;
	row->return_register = (uint8_t)MIN(column, REGISTER_PC);
	for (uint8_t i = 0; i < REGISTER_PC; i++) {
		if (!add_register(row, frame, i, i))
			return false;
	}
	if (column >= REGISTER_PC && !add_register(row, frame, column, REGISTER_PC))
		return false;
	return read_cfa(&row->cfa, frame) || row->outermost;
}

bool cfi_row_from_dwarf(struct cfi_row *row, Dwarf_CFI *cfi, uint64_t address)
{
	Dwarf_Frame *frame;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return false;

	const bool found = read_frame(row, frame);

	free(frame);
	if (!found)
		*row = (struct cfi_row){ 0 };
	return found;
}
