/* The file named by -o. It is created atomically, and can replace only a text file. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* The maximum permissions of a new file. The group's bits are meant for the group `gid`. */
struct outfile_permissions {
	mode_t mode;
	gid_t gid;
};

struct output_file {
	int fd;
	char *target;	      /* NULL for a device or a pipe, which is written directly */
	char *temporary_path; /* in the target's directory, until the commit */
};

bool output_file_init(struct output_file *file, const char *path, GError **error);

/* Discards what was not committed. It is safe after a failed output_file_init(). */
void output_file_deinit(struct output_file *file);

/* Renames the temporary file to the target. An existing target keeps its mode. */
bool output_file_commit(struct output_file *file, struct outfile_permissions permissions,
			GError **error);
