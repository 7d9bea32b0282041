/* Decompresses a version 7 trace.dat: independent blocks, each preceded by its two sizes. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "formats/recording.h"

#include <zstd.h>

#define BLOCK_HEADER_SIZE 8

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
	COMPRESSION_ZLIB,
};

struct block_decompressor {
	struct recording *recording;
	uint64_t file_size;
	bool big_endian;
	enum compression compression;
	ZSTD_DCtx *zstd;
	GByteArray *compressed;
};

struct compressed_block {
	uint64_t offset; /* of the compressed bytes */
	uint32_t compressed_size;
	uint32_t uncompressed_size;
};

bool block_decompressor_set_algorithm(struct block_decompressor *decompressor, const char *name,
				      GError **error);
void block_decompressor_deinit(struct block_decompressor *decompressor);

/* Reads a block's header. Returns false unless the file holds the whole block. */
bool block_decompressor_read_header(const struct block_decompressor *decompressor, uint64_t offset,
				    struct compressed_block *block);

/* Finds the first block with a valid header between `offset` and `end`. */
bool block_decompressor_find_chunk(const struct block_decompressor *decompressor, uint64_t offset,
				   uint64_t end, struct compressed_block *block);

/* Writes exactly block->uncompressed_size bytes to `output`, or returns false. */
bool block_decompressor_read_block(struct block_decompressor *decompressor,
				   const struct compressed_block *block, uint8_t *output);

/* Reads the block count at the start of a CPU's data. */
bool block_decompressor_read_count(const struct block_decompressor *decompressor, uint64_t offset,
				   uint32_t *count);
