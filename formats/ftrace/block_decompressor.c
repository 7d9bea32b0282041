#include "formats/ftrace/block_decompressor.h"

#include <zlib.h>

#define SIGNATURE_SIZE (BLOCK_HEADER_SIZE + 4)
#define SEARCH_WINDOW 4096

bool block_decompressor_set_algorithm(struct block_decompressor *decompressor, const char *name,
				      GError **error)
{
	if (!strcmp(name, "zstd"))
		decompressor->compression = COMPRESSION_ZSTD;
	else if (!strcmp(name, "zlib"))
		decompressor->compression = COMPRESSION_ZLIB;
	else if (strcmp(name, "none") != 0)
		return fail(
			error,
			"compressed with '%.32s'; rewrite it with 'trace-cmd convert --compression zstd'",
			name);
	decompressor->compressed = g_byte_array_new();
	decompressor->zstd = ZSTD_createDCtx();
	if (!decompressor->zstd)
		return fail(error, "out of memory");
	return true;
}

void block_decompressor_deinit(struct block_decompressor *decompressor)
{
	ZSTD_freeDCtx(decompressor->zstd);
	if (decompressor->compressed)
		g_byte_array_unref(decompressor->compressed);
}

bool block_decompressor_read_count(const struct block_decompressor *decompressor, uint64_t offset,
				   uint32_t *count)
{
	uint8_t word[sizeof(*count)];

	if (recording_read_at(decompressor->recording, word, sizeof(word), offset) != sizeof(word))
		return false;
	*count = load_uint(word, sizeof(word), decompressor->big_endian);
	return true;
}

static struct compressed_block parse_block_header(const struct block_decompressor *decompressor,
						  const uint8_t *header, uint64_t offset)
{
	return (struct compressed_block){ offset + BLOCK_HEADER_SIZE,
					  load_uint(header, 4, decompressor->big_endian),
					  load_uint(header + 4, 4, decompressor->big_endian) };
}

bool block_decompressor_read_header(const struct block_decompressor *decompressor, uint64_t offset,
				    struct compressed_block *block)
{
	uint8_t header[BLOCK_HEADER_SIZE];

	if (recording_read_at(decompressor->recording, header, sizeof(header), offset) !=
	    sizeof(header))
		return false;
	*block = parse_block_header(decompressor, header, offset);
	return block->offset + block->compressed_size <= decompressor->file_size;
}

/* Neither zstd nor zlib expands its input beyond this bound. */
static bool has_valid_sizes(const struct compressed_block *block)
{
	return block->compressed_size &&
	       block->compressed_size <= 2 * (uint64_t)block->uncompressed_size + 1024;
}

/* A zstd frame starts with a magic number, and a zlib header is a multiple of 31. */
static bool has_stream_signature(const struct block_decompressor *decompressor, const uint8_t *data)
{
	if (decompressor->compression == COMPRESSION_ZSTD)
		return load_uint(data, 4, false) == ZSTD_MAGICNUMBER;
	return (data[0] & 0xf) == Z_DEFLATED && load_uint(data, 2, true) % 31 == 0;
}

bool block_decompressor_find_chunk(const struct block_decompressor *decompressor, uint64_t offset,
				   uint64_t end, struct compressed_block *block)
{
	uint8_t window[SEARCH_WINDOW];

	for (end = MIN(end, decompressor->file_size); offset < end;) {
		const ssize_t read_size = recording_read_at(
			decompressor->recording, window, MIN(sizeof(window), end - offset), offset);

		if (read_size < SIGNATURE_SIZE)
			break;
		for (const uint8_t *position = window;
		     position + SIGNATURE_SIZE <= window + read_size; position++, offset++) {
			*block = parse_block_header(decompressor, position, offset);
			if (has_stream_signature(decompressor, position + BLOCK_HEADER_SIZE) &&
			    has_valid_sizes(block) && block->uncompressed_size &&
			    block->offset + block->compressed_size <= end)
				return true;
		}
	}
	return false;
}

bool block_decompressor_read_block(struct block_decompressor *decompressor,
				   const struct compressed_block *block, uint8_t *output)
{
	if (decompressor->compression == COMPRESSION_NONE || !has_valid_sizes(block))
		return false;

	GByteArray *compressed =
		g_byte_array_set_size(decompressor->compressed, block->compressed_size);
	uLongf size = block->uncompressed_size;

	if (recording_read_at(decompressor->recording, compressed->data, compressed->len,
			      block->offset) != compressed->len)
		return false;
	if (decompressor->compression == COMPRESSION_ZSTD)
		return ZSTD_decompressDCtx(decompressor->zstd, output, size, compressed->data,
					   compressed->len) == size;
	return uncompress(output, &size, compressed->data, compressed->len) == Z_OK &&
	       size == block->uncompressed_size;
}
