/* A fuzzer's input as a file with a path. */
#pragma once

#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/file.h"
#include "fuzz.h"

#include <sys/mman.h>

struct memory_file {
	int fd;
	char path[32];
};

static inline struct memory_file memory_file_from_bytes(struct bytes content)
{
	struct memory_file file = { memfd_create("input", MFD_CLOEXEC) };
	g_autoptr(GError) error = NULL;

	g_snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	if (!file_write_at(file.fd, content.data, content.size, 0, &error))
		g_error("%s", error->message);
	return file;
}

static inline void memory_file_deinit(const struct memory_file *file)
{
	close_descriptor(&file->fd);
}
