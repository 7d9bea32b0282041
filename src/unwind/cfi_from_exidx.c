/*
 * CFI rows from .ARM.exidx, as the Exception Handling ABI for the Arm Architecture defines it. An
 * entry describes a function's body, so it is not used in the prologue and the epilogue.
 */
#include "symbolize/binary.h"
#include "unwind/arm_frame_scan.h"
#include "unwind/cfi_row.h"

#define ENTRY_SIZE 8
#define CANNOT_UNWIND 1
#define COMPACT (1U << 31)
#define FINISH 0xb0

enum {
	SP = 13,
	LR = 14,
	PC = 15
};

/* Unwind instructions are stored in words, most significant byte first. */
struct exidx_program {
	struct cursor extra_words;
	uint32_t word;
	unsigned int bytes_left; /* in `word` */
};

/* Decodes `word`, a signed 31-bit offset from its own `address`. */
static uint32_t decode_prel31(uint64_t address, uint32_t word)
{
	return (uint32_t)address + (uint32_t)((int32_t)(word << 1) >> 1);
}

static uint8_t read_program_byte(struct exidx_program *program)
{
	if (!program->bytes_left) {
		if (!cursor_get_remaining(&program->extra_words))
			return FINISH;
		program->word = cursor_read_u32(&program->extra_words);
		program->bytes_left = 4;
	}
	return (uint8_t)(program->word >> 8 * --program->bytes_left);
}

/* The CFA serves as the specification's virtual stack pointer. */
static bool pop_registers(struct cfi_row *row, uint32_t mask)
{
	for (int i = 0; i <= PC; i++) {
		if (!(mask >> i & 1))
			continue;
		if (row->count == REGISTER_COUNT)
			return false;
		cfi_row_add_saved_register(row, i, row->cfa.base, row->cfa.offset);
		row->cfa.offset += 4;
	}
	if (mask >> PC & 1)
		row->return_register = PC;
	return mask;
}

static bool add_uleb128_offset(struct cfi_row *row, struct exidx_program *program)
{
	for (int shift = 2; shift < 23; shift += 7) {
		const uint8_t byte = read_program_byte(program);

		row->cfa.offset += (byte & 0x7f) << shift;
		if (!(byte & 0x80)) {
			row->cfa.offset += 0x204;
			return row->cfa.offset < 1 << 30;
		}
	}
	return false;
}

/* Floating-point registers are not restored, but occupy stack space. */
static bool skip_vfp_registers(struct cfi_row *row, struct exidx_program *program, uint8_t op)
{
	const bool ranged = op == 0xb3 || op == 0xc8 || op == 0xc9;

	if (!ranged && (op & 0xf8) != 0xb8 && (op & 0xf8) != 0xd0)
		return false;
	row->cfa.offset += 8 * ((ranged ? read_program_byte(program) & 0xf : op & 7) + 1) +
			   (op < 0xc0 ? 4 : 0);
	return true;
}

static bool run_instruction(struct cfi_row *row, struct exidx_program *program, uint8_t op)
{
	if (op < 0x80) {
		row->cfa.offset += (op & 0x40 ? -4 : 4) * ((op & 0x3f) + 1);
		return true;
	}
	if (op < 0x90)
		return pop_registers(row, (op & 0xfU) << 12 | (uint32_t)read_program_byte(program)
								      << 4);
	if (op < 0xa0) {
		row->cfa = (struct register_rule){ .base = op & 0xf };
		return row->cfa.base != SP && row->cfa.base != PC;
	}
	if (op < 0xb0)
		return pop_registers(row, ((2U << (op & 7)) - 1) << 4 | (op & 8 ? 1U << LR : 0));
	if (op == 0xb1)
		return pop_registers(row, read_program_byte(program) & 0xf);
	return op == 0xb2 ? add_uleb128_offset(row, program) : skip_vfp_registers(row, program, op);
}

/* `in` is positioned at the second word of an index entry, or in .ARM.extab. */
static bool open_program(struct exidx_program *program, struct cursor in)
{
	uint32_t word = cursor_read_u32(&in);
	uint32_t extra_word_count = 0;

	program->bytes_left = 3;
	if (!(word & COMPACT)) { /* a personality routine; GCC and LLVM use the same data */
		word = cursor_read_u32(&in);
		extra_word_count = word >> 24;
	} else if (word >> 24 != 0x80) {
		extra_word_count = word >> 16 & 0xff;
		program->bytes_left = 2;
	}
	program->word = word;
	program->extra_words = cursor_split(&in, UINT64_C(4) * extra_word_count);
	return !in.overrun;
}

static bool find_program(struct exidx_program *program, const struct binary *binary,
			 uint64_t address)
{
	const struct elf_section section = elf_file_find_section(binary->code, ".ARM.exidx");
	const struct bytes table = elf_section_get_bytes(&section);
	const bool big_endian = binary->code->big_endian;
	size_t low = 0;

	for (size_t high = table.size / ENTRY_SIZE; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const uint32_t word =
			(uint32_t)load_uint(table.data + middle * ENTRY_SIZE, 4, big_endian);

		if (decode_prel31(section.header.sh_addr + middle * ENTRY_SIZE, word) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;

	const size_t offset = low * ENTRY_SIZE - 4;
	const uint32_t word = (uint32_t)load_uint(table.data + offset, 4, big_endian);
	const struct bytes entry =
		word & COMPACT
			? (struct bytes){ table.data + offset, 4 }
			: binary_get_bytes(binary,
					   decode_prel31(section.header.sh_addr + offset, word));

	return word != CANNOT_UNWIND &&
	       open_program(program, cursor_from_buffer(entry.data, entry.size, big_endian));
}

bool cfi_row_from_exidx(struct cfi_row *row, const struct binary *binary, uint64_t address,
			bool is_return_address)
{
	struct cfi_row candidate = { .cfa.base = SP, .return_register = LR };
	struct exidx_program program;

	if (!binary->code || !find_program(&program, binary, address - is_return_address))
		return false;
	for (uint8_t op; (op = read_program_byte(&program)) != FINISH;) {
		if (!run_instruction(&candidate, &program, op))
			return false;
	}
	if (!is_return_address && !arm_frame_matches_row(binary, address, &candidate))
		return false;
	*row = candidate;
	return true;
}
