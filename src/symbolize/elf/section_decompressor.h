/* Decompresses part of an ELF file to disk, so that its size does not count against memory. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum section_compression {
	SECTION_ZLIB,
	SECTION_ZSTD,
	SECTION_XZ,
};

/* Returns an unlinked file, or -1. Sets `error` for an I/O error, but not for invalid data. */
int decompress_to_file(enum section_compression compression, struct bytes compressed,
		       uint64_t limit, GError **error);
