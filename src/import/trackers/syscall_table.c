#include "import/trackers/syscall_table.h"

#include <glib.h>
#include <seccomp.h>

#define X32_SYSCALL_BIT 0x40000000

static const uint32_t arch_tokens[][ABI_UNKNOWN] = {
	[ARCH_X86_64] = { SCMP_ARCH_X86_64, SCMP_ARCH_X86 },
	[ARCH_I386] = { SCMP_ARCH_X86 },
	[ARCH_ARM64] = { SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
	[ARCH_ARM] = { SCMP_ARCH_ARM },
	[ARCH_S390X] = { SCMP_ARCH_S390X },
	[ARCH_RISCV64] = { SCMP_ARCH_RISCV64 },
	[ARCH_PPC64] = { SCMP_ARCH_PPC64 },
};

static const struct {
	const char *name;
	enum syscall_class class;
} classified_calls[] = {
	{ "execve", SYSCALL_EXEC },	{ "execveat", SYSCALL_EXEC }, { "exit", SYSCALL_EXIT },
	{ "exit_group", SYSCALL_EXIT }, { "fork", SYSCALL_FORK },     { "vfork", SYSCALL_FORK },
	{ "clone", SYSCALL_FORK },	{ "clone3", SYSCALL_FORK },
};

static bool is_in_table(int64_t nr)
{
	return nr >= 0 && nr < MAX_SYSCALL_NUMBER;
}

/* libseccomp would treat the token 0 as the architecture of this machine. */
static void add_classes(struct syscall_table *table, enum syscall_abi abi, uint32_t token)
{
	for (size_t i = 0; token && i < G_N_ELEMENTS(classified_calls); i++) {
		const int nr = seccomp_syscall_resolve_name_arch(token, classified_calls[i].name);

		if (!is_in_table(nr))
			continue;
		table->classes[abi][nr] |= classified_calls[i].class;
		table->classes[ABI_UNKNOWN][nr] |= classified_calls[i].class;
	}
}

void syscall_table_init(struct syscall_table *table, const char *machine)
{
	const enum arch arch = arch_from_machine(machine);
	uint32_t native = arch < G_N_ELEMENTS(arch_tokens) ? arch_tokens[arch][ABI_NATIVE] : 0;
	const uint32_t compat = native ? arch_tokens[arch][ABI_COMPAT] : 0;

	if (!native && machine)
		native = seccomp_arch_resolve_name(machine);
	*table = (struct syscall_table){
		.arch = arch,
		.tokens = { [ABI_NATIVE] = native, [ABI_COMPAT] = compat },
	};
	add_classes(table, ABI_NATIVE, native);
	/* On s390, PowerPC and RISC-V, the classified calls have one number in both ABIs. */
	add_classes(table, ABI_COMPAT, compat ? compat : native);
}

bool syscall_table_is_x32(const struct syscall_table *table, int64_t nr)
{
	return table->arch == ARCH_X86_64 && is_in_table(nr ^ X32_SYSCALL_BIT);
}

char *syscall_table_get_name(const struct syscall_table *table, enum syscall_abi abi, int64_t nr)
{
	if (syscall_table_is_x32(table, nr))
		return seccomp_syscall_resolve_num_arch(SCMP_ARCH_X32, (int)nr);
	if (abi == ABI_UNKNOWN || !table->tokens[abi] || !is_in_table(nr))
		return NULL;
	return seccomp_syscall_resolve_num_arch(table->tokens[abi], (int)nr);
}

unsigned int syscall_table_classify(const struct syscall_table *table, enum syscall_abi abi,
				    int64_t nr)
{
	/* x32 has its own numbers for execve and execveat, and shares the other classified ones. */
	enum {
		X32_EXECVE = 520,
		X32_EXECVEAT = 545
	};

	if (is_in_table(nr))
		return table->classes[abi][nr];
	if (!syscall_table_is_x32(table, nr))
		return 0;
	nr ^= X32_SYSCALL_BIT;
	return nr == X32_EXECVE || nr == X32_EXECVEAT ? SYSCALL_EXEC
						      : table->classes[ABI_NATIVE][nr];
}
