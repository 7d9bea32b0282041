/* The register orders are those of arch/ARCH/include/uapi/asm/perf_regs.h in Linux. */
#include "unwind/abi.h"

#include <elf.h>

#define PC REGISTER_PC
#define NO REGISTER_NONE

/* clang-format off */
static const uint8_t x86_64_order[] = {
	0, 3, 2, 1, 4, 5, 6, 7, PC,	/* ax, bx, cx, dx, si, di, bp, sp, ip */
	NO, NO, NO, NO, NO, NO, NO,	/* flags and segments */
	8, 9, 10, 11, 12, 13, 14, 15,
};

static const uint8_t i386_order[] = { 0, 3, 1, 2, 6, 7, 5, 4, PC };

static const uint8_t arm64_order[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC,
};

/* An arm64 kernel reports a 32-bit task's program counter at PERF_REG_ARM64_PC. */
static const uint8_t arm_order[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, PC,
	NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, PC,
};

/* Leaf functions spill to floating-point registers, whose DWARF numbers are not in order. */
static const uint8_t s390x_order[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	16, 20, 17, 21, 18, 22, 19, 23, 24, 28, 25, 29, 26, 30, 27, 31, NO, PC,
};

#define ORDER(array) { array, sizeof(array) }

static const struct abi abis[] = {
	{ EM_X86_64,  8,  7,  6, NO,   0, UINT64_MAX,       ORDER(x86_64_order) },
	{ EM_386,     4,  4,  5, NO,   0, UINT32_MAX,       ORDER(i386_order) },
	{ EM_AARCH64, 8, 31, 29, 30,   0, UINT64_MAX >> 16, ORDER(arm64_order) },
	{ EM_ARM,     4, 13, NO, 14,   0, UINT32_MAX - 1,   ORDER(arm_order) },
	{ EM_S390,    8, 15, NO, 14, 160, UINT64_MAX,       ORDER(s390x_order) },
};
/* clang-format on */

const struct abi *abi_from_elf_machine(uint16_t machine)
{
	for (size_t i = 0; i < G_N_ELEMENTS(abis); i++) {
		if (abis[i].machine == machine)
			return &abis[i];
	}
	return NULL;
}

/* For a recording without an architecture: perf's default register mask differs for each. */
static enum arch arch_from_regs_mask(uint64_t regs_mask)
{
	if (regs_mask == 0xff0fff)
		return ARCH_X86_64;
	return regs_mask == 0x1ffffffff	  ? ARCH_ARM64
	       : regs_mask == 0x3ffffffff ? ARCH_S390X
					  : ARCH_UNKNOWN;
}

const struct abi *abi_from_sample(enum arch arch, uint64_t regs_mask, uint8_t word_size)
{
	switch (arch ? arch : arch_from_regs_mask(regs_mask)) {
	case ARCH_X86_64:
	case ARCH_I386:
		return abi_from_elf_machine(word_size == 8 ? EM_X86_64 : EM_386);
	case ARCH_ARM64:
	case ARCH_ARM:
		return abi_from_elf_machine(word_size == 8 ? EM_AARCH64 : EM_ARM);
	case ARCH_S390X:
		return word_size == 8 ? abi_from_elf_machine(EM_S390) : NULL;
	default:
		return NULL;
	}
}
