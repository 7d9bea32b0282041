/* A row of call frame information: the rules that give the caller's registers at one address. */
#pragma once

#include "unwind/abi.h"

#include <elfutils/libdw.h>

#define BASE_CFA REGISTER_COUNT

/* Computes a value: the result of `ops` if set, otherwise register `base` plus `offset`. */
struct register_rule {
	const Dwarf_Op *ops;
	int32_t offset;
	uint8_t op_count;
	uint8_t base;
	uint8_t target;
	bool in_memory; /* the value is the address at which the register was saved */
};

/* Registers without a rule keep their values, except that the stack pointer follows the CFA. */
struct cfi_row {
	struct register_rule cfa;
	uint8_t return_register; /* holds the return address after the rules are applied */
	bool outermost;
	bool signal;	  /* the caller was interrupted, so its address is not a return address */
	bool guessed;	  /* assumes a frame pointer chain, because there is no CFI */
	bool after_clone; /* outermost in the new thread, where the system call returns 0 */
	uint32_t count;
	struct register_rule rules[REGISTER_COUNT];
};

static inline void cfi_row_add_saved_register(struct cfi_row *row, uint8_t target, uint8_t base,
					      int32_t offset)
{
	row->rules[row->count++] = (struct register_rule){
		.target = target, .base = base, .offset = offset, .in_memory = true
	};
}

struct binary;

/* Each fills a zeroed `row`, and returns false if it has no row for the ELF address. */
bool cfi_row_from_dwarf(struct cfi_row *row, Dwarf_CFI *cfi, uint64_t address);
bool cfi_row_from_exidx(struct cfi_row *row, const struct binary *binary, uint64_t address,
			bool is_return_address);
bool cfi_row_from_code(struct cfi_row *row, struct binary *binary, const struct abi *abi,
		       uint64_t address, bool is_return_address);

/* For code that maintains a frame pointer chain. Returns false if the ABI defines none. */
bool cfi_row_from_frame_pointer(struct cfi_row *row, const struct abi *abi);

/* For a sigreturn trampoline. `registers_offset` is from sigreturn_find_registers_offset(). */
void cfi_row_from_sigreturn(struct cfi_row *row, const struct abi *abi, int32_t registers_offset);
