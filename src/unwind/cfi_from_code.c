/* CFI rows inferred from instructions, for code without CFI such as the PLT and the crt files. */
#include "symbolize/binary.h"
#include "symbolize/root_frames.h"
#include "symbolize/sigreturn.h"
#include "unwind/cfi_row.h"

#define MAX_PROLOGUE_SIZE 48
#define ARM64_PLT_HEADER_SIZE 32
#define X86_RET 0xc3
#define X86_JMP 0xe9
#define X86_PUSH_BP 0x55

bool cfi_row_from_frame_pointer(struct cfi_row *row, const struct abi *abi)
{
	if (abi->fp == REGISTER_NONE)
		return false;
	*row = (struct cfi_row){ .cfa = { .base = abi->fp, .offset = 2 * abi->word_size },
				 .return_register = REGISTER_PC,
				 .guessed = true };
	cfi_row_add_saved_register(row, abi->fp, BASE_CFA, -2 * abi->word_size);
	cfi_row_add_saved_register(row, REGISTER_PC, BASE_CFA, -abi->word_size);
	return true;
}

/* The row for a function that has pushed `pushed` words since its entry, and nothing else. */
static void fill_frameless_row(struct cfi_row *row, const struct abi *abi, int pushed)
{
	row->cfa = (struct register_rule){ .base = abi->sp,
					   .offset = abi->cfa_bias + pushed * abi->word_size };
	row->return_register = abi->link;
	if (abi->link == REGISTER_NONE) {
		row->cfa.offset += abi->word_size;
		row->return_register = REGISTER_PC;
		cfi_row_add_saved_register(row, REGISTER_PC, BASE_CFA, -abi->word_size);
	}
}

static bool is_function(const struct binary *binary, const struct symbol *symbol)
{
	return symbol && !symbol->label && symbol->range.start != binary->entry &&
	       !strstr(symbol->name, ".cold");
}

/* Returns the number of words pushed since function entry, or -1 if it is unknown. */
static int count_pushed_words(struct binary *binary, const struct abi *abi, uint64_t address)
{
	const struct elf_section plt = elf_file_find_section(binary_get_elf_file(binary), ".plt");
	const struct symbol *symbol = binary_find_symbol(binary, address);
	const struct bytes code = binary_get_bytes(binary, address);
	const int x86_opcode = code.size && abi->link == REGISTER_NONE ? *code.data : 0;

	if (binary_find_plt_stub(binary, address))
		return x86_opcode == X86_JMP; /* an unbound stub has pushed its index */
	if (abi->machine == EM_AARCH64 && plt.scn &&
	    address - plt.header.sh_addr < ARM64_PLT_HEADER_SIZE)
		return address == plt.header.sh_addr ? 0 : 2;
	return x86_opcode == X86_RET ||
			       (is_function(binary, symbol) && symbol->range.start == address)
		       ? 0
		       : -1;
}

/* push %rbp, then mov %rsp, %rbp; or on arm64, add x29, sp, #N. */
static bool sets_frame_pointer(const struct abi *abi, struct bytes code)
{
	if (abi->machine == EM_AARCH64) {
		for (size_t offset = 0; offset + 4 <= code.size; offset += 4) {
			if ((load_uint(code.data + offset, 4, false) & 0xffc003ff) == 0x910003fd)
				return true;
		}
		return false;
	}

	const char *move = abi->word_size == 8 ? "\x48\x89\xe5" : "\x89\xe5";
	const uint8_t *push = memchr(code.data, X86_PUSH_BP, code.size);

	return push && memmem(push, code.data + code.size - push, move, strlen(move));
}

static bool has_set_frame_pointer(struct binary *binary, const struct abi *abi, uint64_t address)
{
	const struct symbol *symbol = binary_find_symbol(binary, address);

	if (!is_function(binary, symbol))
		return false;

	struct bytes code = binary_get_bytes(binary, symbol->range.start);

	code.size = MIN(code.size, MIN(address - symbol->range.start, MAX_PROLOGUE_SIZE));
	return code.size && sets_frame_pointer(abi, code);
}

/*
 * A sample in the kernel has the user address after the system call instruction. The FDEs of
 * clone() and of a sigreturn trampoline end before that address.
 */
static bool fill_row_after_syscall(struct cfi_row *row, struct binary *binary,
				   const struct abi *abi, uint64_t address)
{
	struct bytes code = binary_get_bytes(binary, address - MAX_SIGRETURN_CODE_SIZE);
	int32_t registers_offset;

	if (follows_clone_syscall(binary, address)) {
		fill_frameless_row(row, abi, 0);
		row->after_clone = true;
		return true;
	}
	if (code.size < MAX_SIGRETURN_CODE_SIZE)
		return false;
	code.size = MAX_SIGRETURN_CODE_SIZE;
	if (!sigreturn_match_suffix(abi->machine, code, &registers_offset))
		return false;
	cfi_row_from_sigreturn(row, abi, registers_offset);
	return true;
}

bool cfi_row_from_code(struct cfi_row *row, struct binary *binary, const struct abi *abi,
		       uint64_t address, bool is_return_address)
{
	const int pushed = is_return_address ? -1 : count_pushed_words(binary, abi, address);

	if (pushed >= 0) {
		fill_frameless_row(row, abi, pushed);
		return true;
	}
	if (!is_return_address && fill_row_after_syscall(row, binary, abi, address))
		return true;
	if (!has_set_frame_pointer(binary, abi, address - is_return_address))
		return false;
	return cfi_row_from_frame_pointer(row, abi);
}
