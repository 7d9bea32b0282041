/* Reads gzip, zstd, xz and bzip2 streams and tar and zip archives, through libarchive. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

/* The limits for one compressed file or archive. doc/limits.md states the same figures. */
#define MAX_DECOMPRESSED_GIB 64
#define MAX_ARCHIVE_MEMBERS 100000

/* Whether `path` is a regular file that holds a tar or zip archive, compressed or not. */
bool container_is_archive(const char *path);

/* Reads up to `size` bytes from the start of a file, after any decompression. Returns the count. */
size_t container_read_start(const char *path, void *buffer, size_t size);

/*
 * Decompresses the stream that consists of `start` and the rest of `fd` to a temporary file, and
 * sets `*output_fd` to it, at offset 0. Sets `*output_fd` to -1 if the stream is not compressed.
 */
bool container_decompress(int fd, struct bytes start, int *output_fd, GError **error);

/* An archive's contents in a private temporary directory. */
struct extracted_archive {
	char *directory;
	GPtrArray *files; /* the paths of its regular files, in archive order */
};

struct extracted_archive *extracted_archive_create(const char *path, GError **error);

/* Deletes the directory. */
void extracted_archive_destroy(struct extracted_archive *extracted);

typedef struct extracted_archive ExtractedArchive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExtractedArchive, extracted_archive_destroy)
