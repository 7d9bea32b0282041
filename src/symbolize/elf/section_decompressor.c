#include "symbolize/elf/section_decompressor.h"

#include "base/cleanup.h"
#include "base/file.h"

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#define CHUNK_SIZE (256 << 10)
#define XZ_MEMORY_LIMIT (128 << 20)

struct decompression_output {
	int fd;
	uint8_t *chunk;
	uint64_t size;
	uint64_t limit;
	GError **error;
};

static bool write_chunk(struct decompression_output *out, size_t size)
{
	out->size += size;
	return out->size <= out->limit &&
	       file_write_at(out->fd, out->chunk, size, out->size - size, out->error);
}

static bool decompress_zlib(struct bytes compressed, struct decompression_output *out)
{
	CLEANUP(inflateEnd)
	z_stream stream = { .next_in = compressed.data,
			    .avail_in = (uInt)MIN(compressed.size, UINT_MAX) };
	int status = inflateInit(&stream);

	while (status == Z_OK) {
		stream.next_out = out->chunk;
		stream.avail_out = CHUNK_SIZE;
		status = inflate(&stream, Z_NO_FLUSH);
		if (!write_chunk(out, CHUNK_SIZE - stream.avail_out))
			return false;
	}
	return status == Z_STREAM_END;
}

static bool decompress_zstd(struct bytes compressed, struct decompression_output *out)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer input = { compressed.data, compressed.size, 0 };
	bool ok = context;

	for (size_t size_hint = 1; ok && (size_hint || input.pos < input.size);) {
		ZSTD_outBuffer output = { out->chunk, CHUNK_SIZE, 0 };
		const size_t previous_position = input.pos;

		size_hint = ZSTD_decompressStream(context, &output, &input);
		ok = !ZSTD_isError(size_hint) && (output.pos || input.pos > previous_position) &&
		     write_chunk(out, output.pos);
	}
	ZSTD_freeDCtx(context);
	return ok;
}

static bool decompress_xz(struct bytes compressed, struct decompression_output *out)
{
	CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, 0);

	stream.next_in = compressed.data;
	stream.avail_in = compressed.size;
	while (status == LZMA_OK) {
		stream.next_out = out->chunk;
		stream.avail_out = CHUNK_SIZE;
		status = lzma_code(&stream, LZMA_FINISH);
		if (!write_chunk(out, CHUNK_SIZE - stream.avail_out))
			return false;
	}
	return status == LZMA_STREAM_END;
}

int decompress_to_file(enum section_compression compression, struct bytes compressed,
		       uint64_t limit, GError **error)
{
	static bool (*const methods[])(struct bytes, struct decompression_output *) = {
		[SECTION_ZLIB] = decompress_zlib,
		[SECTION_ZSTD] = decompress_zstd,
		[SECTION_XZ] = decompress_xz,
	};
	g_autofree uint8_t *chunk = g_malloc(CHUNK_SIZE);
	AUTO_CLOSE const int fd = file_open_temporary(error);
	struct decompression_output out = {
		.fd = fd, .chunk = chunk, .limit = limit, .error = error
	};

	if (fd < 0)
		return -1;
	if (!methods[compression](compressed, &out))
		return -1;
	return dup(fd);
}
