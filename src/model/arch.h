/* The architecture of the machine that made a recording. */
#pragma once

enum arch {
	ARCH_UNKNOWN,
	ARCH_X86_64,
	ARCH_I386,
	ARCH_ARM64,
	ARCH_ARM,
	ARCH_S390X,
	ARCH_RISCV64,
	ARCH_PPC64,
};

/* `machine` is as `uname -m` prints it, or NULL. */
enum arch arch_from_machine(const char *machine);
