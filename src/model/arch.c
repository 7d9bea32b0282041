#include "model/arch.h"

#include <glib.h>

enum arch arch_from_machine(const char *machine)
{
	static const struct {
		const char *pattern;
		enum arch arch;
	} names[] = {
		{ "x86_64", ARCH_X86_64 },   { "i?86", ARCH_I386 },    { "aarch64*", ARCH_ARM64 },
		{ "arm64", ARCH_ARM64 },     { "arm*", ARCH_ARM },     { "s390x", ARCH_S390X },
		{ "riscv64", ARCH_RISCV64 }, { "ppc64*", ARCH_PPC64 },
	};

	for (size_t i = 0; machine && i < G_N_ELEMENTS(names); i++) {
		if (g_pattern_match_simple(names[i].pattern, machine))
			return names[i].arch;
	}
	return ARCH_UNKNOWN;
}
