/*
 * With `perf record -z`, the payloads of the COMPRESSED records of one file form a single zstd
 * stream that is flushed and never ended. Records within it may span payloads.
 */
#include "formats/perf/record_scanner.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "formats/format_limits.h"
#include "formats/perf/framing.h"
#include "formats/perf/header_features.h"

#include <errno.h>
#include <zstd.h>

#define WINDOW_SIZE (256 << 10)

/* The bytes from `start` to `end` are not yet split into records. */
struct scan_window {
	uint8_t *data;
	size_t start;
	size_t end;
};

struct scanner {
	struct perf_session *perf;
	struct ordered_events *order;
	struct scan_source source; /* its offset is that of the file window's start */
	bool big_endian;
	struct scan_window file;
	struct scan_window decompressed;
	ZSTD_DCtx *zstd;
	bool zstd_failed;
	bool at_eof;	/* the window holds the rest of the input */
	bool truncated; /* the input ends within a record */
};

static void scanner_deinit(struct scanner *scanner)
{
	g_free(scanner->file.data);
	g_free(scanner->decompressed.data);
	ZSTD_freeDCtx(scanner->zstd);
}

static size_t get_pending_size(const struct scan_window *window)
{
	return window->end - window->start;
}

static void compact_window(struct scan_window *window)
{
	memmove(window->data, window->data + window->start, get_pending_size(window));
	window->end -= window->start;
	window->start = 0;
}

/* The size of the next record, or RECORD_HEADER_SIZE if its header is incomplete. */
static size_t peek_record_size(const struct scan_window *window, bool big_endian)
{
	if (get_pending_size(window) < RECORD_HEADER_SIZE)
		return RECORD_HEADER_SIZE;
	return load_uint(window->data + window->start + 6, 2, big_endian);
}

static void report_corruption(const struct scanner *scanner, uint64_t offset, const char *message)
{
	const char *name = scanner->source.name;

	decode_queue_wait(scanner->perf->decode_queue, NULL);
	recording_report_corruption(scanner->perf->recording, offset, "%s%s%s", message,
				    name ? " in " : "", name ? name : "");
}

static const char *get_file_name(const struct scanner *scanner)
{
	return scanner->source.name ?: scanner->perf->recording->spool_name;
}

/* Reads more input into the window. Returns the number of bytes, or -1. */
static ssize_t refill_window(struct scanner *scanner, GError **error)
{
	const struct scan_source *source = &scanner->source;
	struct scan_window *window = &scanner->file;

	compact_window(window);

	const uint64_t offset = source->offset + window->end;
	const size_t size = MIN(WINDOW_SIZE - window->end, source->end - MIN(offset, source->end));
	const ssize_t read_size =
		source->is_stream
			? file_read(source->fd, window->data + window->end, size)
			: file_read_at(source->fd, window->data + window->end, size, offset);

	if (read_size < 0)
		recording_fail_read(get_file_name(scanner), errno, error);
	else
		window->end += read_size;
	return read_size;
}

static void consume_bytes(struct scanner *scanner, size_t size)
{
	scanner->file.start += size;
	scanner->source.offset += size;
}

/* Consumes the payload that follows a record, and appends it to `output` unless that is NULL. */
static bool read_payload(struct scanner *scanner, uint64_t size, GByteArray *output, GError **error)
{
	struct scan_window *window = &scanner->file;

	while (size) {
		const ssize_t read_size = get_pending_size(window)
						  ? (ssize_t)get_pending_size(window)
						  : refill_window(scanner, error);
		const size_t part = MIN(size, get_pending_size(window));

		if (!read_size)
			report_corruption(scanner, scanner->source.offset,
					  "the payload of a record is truncated");
		if (read_size <= 0)
			return !read_size;
		if (output)
			g_byte_array_append(output, window->data + window->start, part);
		consume_bytes(scanner, part);
		size -= part;
	}
	return true;
}

static bool process_tracing_data(struct scanner *scanner, uint32_t size, GError **error)
{
	g_autoptr(GByteArray) data = g_byte_array_new();

	if (size > MAX_SECTION_SIZE)
		return fail(error, "its formats are over the limit of %d MiB",
			    MAX_SECTION_SIZE >> 20);
	if (!read_payload(scanner, size, data, error))
		return false;
	if (!decode_queue_wait(scanner->perf->decode_queue, error))
		return false;
	if (!header_process_tracing_data(
		    scanner->perf, cursor_from_buffer(data->data, data->len, scanner->big_endian)))
		report_corruption(scanner, scanner->source.offset,
				  "the tracepoint formats are malformed");
	return true;
}

/* Dispatches a record that has no trailing payload and is not compressed. */
static bool dispatch_record(struct scanner *scanner, struct bytes bytes,
			    struct record_location location, GError **error)
{
	const struct perf_record record = perf_record_from_bytes(bytes, scanner->big_endian);

	if (record.type < TYPE_FIRST_USER)
		return ordered_events_add(scanner->order, bytes, location, error);
	if (record.type == TYPE_FINISHED_ROUND)
		return !scanner->source.has_rounds ||
		       ordered_events_flush_round(scanner->order, error);
	if (!decode_queue_wait(scanner->perf->decode_queue, error))
		return false;
	return header_process_user_record(scanner->perf, record, error);
}

static bool dispatch_decompressed(struct scanner *scanner, GError **error)
{
	struct scan_window *window = &scanner->decompressed;

	for (size_t size;
	     (size = peek_record_size(window, scanner->big_endian)) <= get_pending_size(window);) {
		const struct bytes bytes = { window->data + window->start, size };

		if (size < RECORD_HEADER_SIZE) {
			scanner->zstd_failed = true;
			break;
		}
		window->start += size;
		if (!dispatch_record(scanner, bytes, (struct record_location){ -1, 0 }, error))
			return false;
	}
	compact_window(window);
	return true;
}

static bool decompress_records(struct scanner *scanner, struct bytes compressed, GError **error)
{
	ZSTD_inBuffer in = { compressed.data, compressed.size, 0 };

	if (scanner->zstd_failed)
		return true;
	if (!scanner->zstd) {
		scanner->zstd = ZSTD_createDCtx();
		scanner->decompressed.data = g_malloc(WINDOW_SIZE);
		if (!scanner->zstd)
			return fail(error, "out of memory");
	}
	scanner->zstd_failed = !compressed.data;
	for (bool full = true; (full || in.pos < in.size) && !scanner->zstd_failed;) {
		ZSTD_outBuffer out = { scanner->decompressed.data, WINDOW_SIZE,
				       scanner->decompressed.end };

		scanner->zstd_failed =
			ZSTD_isError(ZSTD_decompressStream(scanner->zstd, &out, &in));
		scanner->decompressed.end = out.pos;
		full = out.pos == out.size;
		if (!scanner->zstd_failed && !dispatch_decompressed(scanner, error))
			return false;
	}
	if (scanner->zstd_failed)
		report_corruption(scanner, scanner->source.offset,
				  "the compressed records are unreadable from here on");
	return true;
}

static bool process_record(struct scanner *scanner, size_t size, GError **error)
{
	const struct bytes bytes = { scanner->file.data + scanner->file.start, size };
	const struct scan_source *source = &scanner->source;
	const struct record_location location = { .fd = source->is_stream ? -1 : source->fd,
						  .offset = source->offset,
						  .file_name = get_file_name(scanner) };
	struct perf_record record = perf_record_from_bytes(bytes, scanner->big_endian);
	struct cursor *body = &record.body;

	consume_bytes(scanner, size);
	if (record.type == TYPE_COMPRESSED)
		return decompress_records(
			scanner, cursor_read_bytes(body, cursor_get_remaining(body)), error);
	if (record.type == TYPE_COMPRESSED2)
		return decompress_records(scanner, cursor_read_bytes(body, cursor_read_u64(body)),
					  error);
	if (!perf_has_payload(&record))
		return dispatch_record(scanner, bytes, location, error);
	if (record.type == TYPE_TRACING_DATA)
		return process_tracing_data(scanner, cursor_read_u32(body), error);
	if (!decode_queue_wait(scanner->perf->decode_queue, error))
		return false;
	diagnostics_add(
		&scanner->perf->recording->diagnostics, DIAGNOSTIC_HARDWARE_TRACE, 1,
		"hardware-trace payloads were skipped; 'perf inject --itrace' turns them into samples");
	return read_payload(scanner, cursor_read_u64(body), NULL, error);
}

static struct cursor get_pending_cursor(const struct scanner *scanner)
{
	const struct scan_window *window = &scanner->file;

	return cursor_from_buffer(window->data + window->start, get_pending_size(window),
				  scanner->big_endian);
}

static bool fill_lookahead(struct scanner *scanner, GError **error)
{
	while (!scanner->at_eof && get_pending_size(&scanner->file) < FRAMING_LOOKAHEAD) {
		const ssize_t read_size = refill_window(scanner, error);

		if (read_size < 0)
			return false;
		scanner->at_eof = !read_size;
	}
	return true;
}

/* The fast path: processes records while each has a known type, as does its successor. */
static bool process_known_records(struct scanner *scanner, GError **error)
{
	const struct scan_window *window = &scanner->file;
	const bool big_endian = scanner->big_endian;

	for (;;) {
		const uint8_t *header = window->data + window->start;
		const size_t size = peek_record_size(window, big_endian);

		if (size < RECORD_HEADER_SIZE ||
		    size + RECORD_HEADER_SIZE > get_pending_size(window) ||
		    !framing_is_known_type(header, big_endian) ||
		    !framing_is_known_type(header + size, big_endian))
			return true;
		if (!process_record(scanner, size, error))
			return false;
	}
}

/* Advances to the next offset at which valid records resume, or to the end. */
static bool skip_corruption(struct scanner *scanner, GError **error)
{
	const bool truncated = peek_record_size(&scanner->file, scanner->big_endian) >
			       get_pending_size(&scanner->file);
	const uint64_t start = scanner->source.offset;

	do {
		consume_bytes(scanner, 1);
		if (!fill_lookahead(scanner, error))
			return false;
	} while (!framing_can_resync(scanner->perf, get_pending_cursor(scanner)));

	g_autofree char *skipped = g_strdup_printf("%" G_GUINT64_FORMAT " bytes are unreadable",
						   scanner->source.offset - start);

	scanner->truncated = truncated && !get_pending_size(&scanner->file);
	report_corruption(scanner, start,
			  scanner->truncated ? "the records are truncated" : skipped);
	/* The skipped bytes may belong to the zstd stream, on which all later blocks depend. */
	if (scanner->zstd && !scanner->zstd_failed && get_pending_size(&scanner->file))
		report_corruption(scanner, start,
				  "the compressed records are unreadable from here on");
	scanner->zstd_failed = scanner->zstd;
	return true;
}

static void check_end(const struct scanner *scanner)
{
	const struct scan_source *source = &scanner->source;

	if (!scanner->truncated && source->end != UINT64_MAX && source->offset < source->end)
		report_corruption(scanner, source->offset, "the records are truncated");
	else if (get_pending_size(&scanner->decompressed) && !scanner->zstd_failed)
		report_corruption(scanner, source->offset, "the compressed records are truncated");
}

bool scan_records(struct perf_session *perf, struct ordered_events *order,
		  const struct scan_source *source, GError **error)
{
	CLEANUP(scanner_deinit)
	struct scanner scanner = { perf, order, *source, perf->recording->big_endian,
				   .file.data = g_malloc(WINDOW_SIZE) };
	const uint64_t read_before = perf->recording->bytes_read;

	scanner.file.end = source->buffered.size;
	if (scanner.file.end)
		memcpy(scanner.file.data, source->buffered.data, scanner.file.end);
	for (;;) {
		if (!process_known_records(&scanner, error))
			return false;
		if (!fill_lookahead(&scanner, error))
			return false;
		perf->recording->bytes_read = read_before + scanner.source.offset - source->offset;
		if (!get_pending_size(&scanner.file))
			break;

		bool ok;

		if (framing_has_complete_record(get_pending_cursor(&scanner)))
			ok = process_record(&scanner,
					    peek_record_size(&scanner.file, scanner.big_endian),
					    error);
		else
			ok = skip_corruption(&scanner, error);
		if (!ok)
			return false;
	}
	check_end(&scanner);
	return true;
}
