/* File I/O through read() and write(), since a mapping raises SIGBUS if the file shrinks. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/*
 * Opens an untrusted path. Never opens a device or FIFO, since open() alone can block or have side
 * effects. Returns -1 unless the path is a readable regular file.
 */
int file_open_regular(const char *path);

/*
 * Returns the existing path that g_utf8_make_valid() converts to the absolute `display_path`, or
 * NULL if there is none or several.
 */
char *file_find_by_display_path(const char *display_path);

/* Converts a file timestamp to nanoseconds since the epoch, clamped to the range of int64_t. */
int64_t file_time_from_timespec(int64_t seconds, int64_t nanoseconds);

/* Returns the creation time in nanoseconds, or 0 if the file system does not report it. */
int64_t file_get_birth_time(int fd);

/* These read up to `size` bytes, fewer only at EOF. They return the count, or -1 and errno. */
ssize_t file_read(int fd, void *buffer, size_t size);
ssize_t file_read_at(int fd, void *buffer, size_t size, uint64_t offset);

/* Reads until EOF. Fails if the file exceeds `limit` bytes. */
GString *file_read_all(int fd, size_t limit, GError **error);

/* Creates an unlinked file in $TMPDIR, which needs no cleanup. Returns -1 on failure. */
int file_open_temporary(GError **error);

bool file_write_at(int fd, const void *buffer, size_t size, uint64_t offset, GError **error);
