/*
 * The scan follows one path of execution from an address. The frame is complete there if the path
 * reaches a call without moving SP, or releases the whole frame. Encodings are those of the Arm
 * Architecture Reference Manual for ARMv7-A.
 */
#include "unwind/arm_frame_scan.h"

#define MAX_SCANNED_INSTRUCTIONS 4096
#define MODE_PROBE_WORDS 16
#define SP 13
#define PC_BIT (1U << 15)
#define CONDITION_ALWAYS 0xe

enum control_flow {
	FLOW_NEXT,
	FLOW_BRANCH,
	FLOW_CONDITIONAL_BRANCH,
	FLOW_CALL,
	FLOW_RETURN,
};

struct arm_instruction {
	enum control_flow flow;
	int32_t sp_change;
	int32_t branch_offset; /* from the instruction's own address */
	uint32_t popped_mask;
	uint32_t set_from_sp_mask; /* a frame pointer's setup is one such instruction */
};

static struct arm_instruction describe_pop(uint32_t register_mask)
{
	return (struct arm_instruction){ .flow = register_mask & PC_BIT ? FLOW_RETURN : FLOW_NEXT,
					 .sp_change = 4 * __builtin_popcount(register_mask),
					 .popped_mask = register_mask };
}

static struct arm_instruction describe_set_from_sp(uint32_t register_number)
{
	return (struct arm_instruction){ .set_from_sp_mask = 1U << register_number };
}

static struct arm_instruction describe_sp_change(uint32_t size, bool decrements)
{
	return (struct arm_instruction){ .sp_change = (int32_t)(decrements ? -size : size) };
}

static struct arm_instruction describe_branch(bool conditional, int64_t offset)
{
	return (struct arm_instruction){ .flow = conditional ? FLOW_CONDITIONAL_BRANCH
							     : FLOW_BRANCH,
					 .branch_offset = (int32_t)offset };
}

static int32_t sign_extend_bits(uint32_t value, unsigned int bit_count)
{
	return (int32_t)(value << (32 - bit_count)) >> (32 - bit_count);
}

static uint32_t rotate_right(uint32_t value, unsigned int count)
{
	return value >> count | value << (-count & 31);
}

/* Pushes, pops, VPUSH and VPOP have the same encodings in both instruction sets. */
static struct arm_instruction decode_transfer(uint32_t word)
{
	if ((word & 0xffff0000) == 0xe92d0000)
		return describe_sp_change(4 * __builtin_popcount(word & 0xffff), true);
	if ((word & 0xffff0000) == 0xe8bd0000)
		return describe_pop(word & 0xffff);
	if ((word & 0xffbf0e00) == 0xed2d0a00 || (word & 0xffbf0e00) == 0xecbd0a00)
		return describe_sp_change(4 * (word & 0xff), word & 1U << 24);
	return (struct arm_instruction){ .flow = FLOW_NEXT };
}

/* Conditional instructions other than branches count as executed, as in a conditional epilogue. */
static struct arm_instruction decode_arm(uint32_t encoding)
{
	const uint32_t condition = encoding >> 28;
	const uint32_t word = (encoding & 0x0fffffff) | (uint32_t)CONDITION_ALWAYS << 28;

	if (condition > CONDITION_ALWAYS) /* blx, or SIMD */
		return (struct arm_instruction){ .flow = word >> 25 == 0x75 ? FLOW_CALL
									    : FLOW_NEXT };
	if (word >> 24 == 0xeb || (word & 0xfffffff0) == 0xe12fff30)
		return (struct arm_instruction){ .flow = FLOW_CALL };
	if (word >> 24 == 0xea)
		return describe_branch(condition != CONDITION_ALWAYS,
				       sign_extend_bits(word << 2, 26) + 8);
	if ((word & 0xfffffff0) == 0xe12fff10 || word == 0xe1a0f00e) /* bx; mov pc, lr */
		return (struct arm_instruction){ .flow = FLOW_RETURN };
	if ((word & 0xfffff000) == 0xe28dd000 || (word & 0xfffff000) == 0xe24dd000) /* add, sub */
		return describe_sp_change(rotate_right(word & 0xff, word >> 7 & 30),
					  word & 1U << 22);
	if ((word & 0xffff0000) == 0xe52d0000) /* str Rt, [sp, #-N]! */
		return describe_sp_change(word & 0xfff, true);
	if ((word & 0xffff0fff) == 0xe49d0004) /* ldr Rt, [sp], #4 */
		return describe_pop(1U << (word >> 12 & 0xf));
	if (word >> 16 == 0xe28d || (word & 0xffff0fff) == 0xe1a0000d) /* add, mov */
		return describe_set_from_sp(word >> 12 & 0xf);
	return decode_transfer(word);
}

static struct arm_instruction decode_thumb16(uint32_t half)
{
	if ((half & 0xff87) == 0x4780)
		return (struct arm_instruction){ .flow = FLOW_CALL };
	if ((half & 0xff87) == 0x4700)
		return (struct arm_instruction){ .flow = FLOW_RETURN };
	if ((half & 0xff78) == 0x4668) /* mov */
		return describe_set_from_sp((half >> 4 & 8) | (half & 7));
	if ((half & 0xf800) == 0xa800) /* add */
		return describe_set_from_sp(half >> 8 & 7);
	if ((half & 0xf800) == 0xe000)
		return describe_branch(false, sign_extend_bits(half << 1, 12) + 4);
	if (half >= 0xd000 && half < 0xde00)
		return describe_branch(true, sign_extend_bits(half << 1, 9) + 4);
	if ((half & 0xf500) == 0xb100) /* cbz, cbnz */
		return describe_branch(true, (half >> 3 & 0x40) + (half >> 2 & 0x3e) + 4);
	if ((half & 0xff00) == 0xb000) /* add, sub */
		return describe_sp_change(4 * (half & 0x7f), half & 0x80);
	if ((half & 0xfe00) == 0xb400)
		return describe_sp_change(4 * __builtin_popcount(half & 0x1ff), true);
	if ((half & 0xfe00) == 0xbc00)
		return describe_pop((half & 0xff) | (half & 0x100 ? PC_BIT : 0));
	return (struct arm_instruction){ .flow = FLOW_NEXT };
}

static struct arm_instruction decode_thumb32_branch(uint32_t word)
{
	const uint32_t sign = word >> 26 & 1;
	const uint32_t j1 = word >> 13 & 1, j2 = word >> 11 & 1;
	const uint32_t low_bits = (word >> 16 & 0x3ff) << 12 | (word & 0x7ff) << 1;
	const uint32_t long_offset =
		sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 | low_bits;
	const uint32_t short_offset = sign << 20 | j2 << 19 | j1 << 18 | (low_bits & 0x3ffff);

	if (word & 0x1000)
		return describe_branch(false, sign_extend_bits(long_offset, 25) + 4);
	if ((word >> 22 & 0xf) < CONDITION_ALWAYS)
		return describe_branch(true, sign_extend_bits(short_offset, 21) + 4);
	return (struct arm_instruction){ .flow = FLOW_NEXT };
}

/* `word` has the first halfword in its upper half. */
static struct arm_instruction decode_thumb32(uint32_t word)
{
	const uint32_t immediate = (word >> 15 & 0x800) | (word >> 4 & 0x700) | (word & 0xff);
	const uint32_t expanded = immediate < 0x400
					  ? immediate
					  : rotate_right(0x80 | (immediate & 0x7f), immediate >> 7);

	if ((word & 0xf800c000) == 0xf000c000)
		return (struct arm_instruction){ .flow = FLOW_CALL };
	if ((word & 0xf800c000) == 0xf0008000)
		return decode_thumb32_branch(word);
	if ((word & 0xfbff8f00) == 0xf10d0d00 ||
	    (word & 0xfbff8f00) == 0xf1ad0d00) /* add.w, sub.w */
		return describe_sp_change(expanded, word & 1U << 23);
	if ((word & 0xfbff8f00) == 0xf20d0d00 || (word & 0xfbff8f00) == 0xf2ad0d00) /* addw, subw */
		return describe_sp_change(immediate, word & 1U << 23);
	if ((word & 0xfbff8000) == 0xf10d0000)
		return describe_set_from_sp(word >> 8 & 0xf);
	if ((word & 0xffff0f00) == 0xf84d0d00) /* str Rt, [sp, #-N]! */
		return describe_sp_change(word & 0xff, true);
	if ((word & 0xffff0fff) == 0xf85d0b04) /* ldr Rt, [sp], #4 */
		return describe_pop(1U << (word >> 12 & 0xf));
	return decode_transfer(word);
}

/* A sample has no T bit. Most ARM words have the condition AL; few pairs of Thumb halfwords do. */
static bool is_thumb(const struct binary *binary, uint64_t address)
{
	const struct bytes code = binary_get_bytes(binary, address);
	const size_t word_count = MIN(code.size / 4, MODE_PROBE_WORDS);
	size_t unconditional_count = 0;

	for (size_t i = 0; i < word_count; i++)
		unconditional_count += code.data[4 * i + 3] >> 4 == CONDITION_ALWAYS;
	return address % 4 || 2 * unconditional_count < word_count;
}

/* Returns the instruction's size, or 0 past the end of the code. BE8 code is little-endian too. */
static size_t decode_instruction(struct bytes code, bool thumb, struct arm_instruction *instruction)
{
	struct cursor cursor = cursor_from_buffer(code.data, code.size, false);
	const uint32_t first = thumb ? cursor_read_u16(&cursor) : cursor_read_u32(&cursor);

	if (!thumb)
		*instruction = decode_arm(first);
	else if (first < 0xe800)
		*instruction = decode_thumb16(first);
	else
		*instruction = decode_thumb32(first << 16 | cursor_read_u16(&cursor));
	return cursor.overrun ? 0 : code.size - cursor_get_remaining(&cursor);
}

/* Any path is valid. A hash of `step` varies the choice, so that the scan leaves every loop. */
static bool takes_branch(const struct arm_instruction *instruction, uint32_t step)
{
	if (instruction->flow == FLOW_CONDITIONAL_BRANCH)
		return step * step * 0x9e3779b9U >> 31;
	return instruction->flow == FLOW_BRANCH;
}

bool arm_frame_matches_row(const struct binary *binary, uint64_t address, const struct cfi_row *row)
{
	const bool thumb = is_thumb(binary, address);
	const uint32_t frame_pointer_mask = row->cfa.base == SP ? 0 : 1U << row->cfa.base;
	int64_t released_size = 0;

	if (!frame_pointer_mask && !row->cfa.offset)
		return true; /* the function has no frame */
	for (uint32_t step = 0; step < MAX_SCANNED_INSTRUCTIONS; step++) {
		struct arm_instruction instruction;
		const size_t size =
			decode_instruction(binary_get_bytes(binary, address), thumb, &instruction);

		if (!size || instruction.sp_change < 0 ||
		    instruction.set_from_sp_mask & frame_pointer_mask)
			return false;
		released_size += instruction.sp_change;
		if (instruction.popped_mask & frame_pointer_mask)
			return true;
		if (!frame_pointer_mask && released_size == row->cfa.offset)
			return true;
		if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_RETURN)
			return instruction.flow == FLOW_CALL && !released_size;
		address += takes_branch(&instruction, step) ? (uint64_t)instruction.branch_offset
							    : size;
	}
	return false;
}
