/*
 * Selects among files that have the recorded build id. They may be stripped to different degrees.
 * They may even have different code, since a post-link optimizer such as BOLT does not compute a
 * new id for its output.
 */
#pragma once

#include "process/dso.h"
#include "symbolize/elf/elf_file.h"

struct binary_copy {
	struct elf_file *file;
	bool is_mapped_inode; /* the file is the recorded inode, and has not changed since */
	bool is_under_symfs;
};

/* Whether two files with one build id have the same code. Either may be a debug file. */
bool has_same_code(const struct elf_file *a, const struct elf_file *b);

/*
 * Returns the index in `copies`, an array of struct binary_copy, of the first copy of the recorded
 * code with the most information. Returns -1 if `identity` does not determine the recorded code.
 */
int select_binary_copy(const GArray *copies, const struct binary_identity *identity);
