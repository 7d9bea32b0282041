/* The system call numbers of a machine's ABIs, from libseccomp. */
#pragma once

#include "model/arch.h"

#include <stdbool.h>
#include <stdint.h>

/* Upper bound on system call numbers. They are sparse, and grow by about five a year from 470. */
#define MAX_SYSCALL_NUMBER 1024

enum syscall_abi {
	ABI_NATIVE,
	ABI_COMPAT, /* of a 32-bit program on a 64-bit kernel */
	ABI_UNKNOWN,
};

/* The calls whose entry and exit are not in the same thread and program. These are bits. */
enum syscall_class {
	SYSCALL_EXEC = 1 << 0,
	SYSCALL_EXIT = 1 << 1,
	SYSCALL_FORK = 1 << 2,
};

struct syscall_table {
	enum arch arch;
	uint32_t tokens[ABI_UNKNOWN]; /* libseccomp's architectures, or 0 */
	uint8_t classes[ABI_UNKNOWN + 1][MAX_SYSCALL_NUMBER];
};

/* `machine` is as `uname -m` prints it, or NULL. */
void syscall_table_init(struct syscall_table *table, const char *machine);

/* Returns NULL if the name is unknown. The caller frees it. */
char *syscall_table_get_name(const struct syscall_table *table, enum syscall_abi abi, int64_t nr);

/* Whether `nr` is of the x32 ABI, which marks its numbers with a bit. */
bool syscall_table_is_x32(const struct syscall_table *table, int64_t nr);

/* Returns bits of enum syscall_class. For ABI_UNKNOWN, they are those of either ABI. */
unsigned int syscall_table_classify(const struct syscall_table *table, enum syscall_abi abi,
				    int64_t nr);
