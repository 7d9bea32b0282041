/* Recognizes, by its machine code, the trampoline to which a signal handler returns. */
#pragma once

#include "base/cursor.h"

#define ARM64_SIGFRAME_REGISTERS_OFFSET 312
#define MAX_SIGRETURN_CODE_SIZE 9

/*
 * If `code` starts with a trampoline of ELF machine `machine`, returns the offset of the saved
 * registers from the stack pointer. Returns 0 otherwise.
 */
int32_t sigreturn_find_registers_offset(uint16_t machine, struct bytes code);

/*
 * Whether `code` ends with a trampoline, as it does before the user address of a sample within the
 * system call. If so, sets `registers_offset` from the stack pointer at that address.
 */
bool sigreturn_match_suffix(uint16_t machine, struct bytes code, int32_t *registers_offset);
