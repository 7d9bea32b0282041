/*
 * A file has a header that locates its attrs and its records; a table of features follows the
 * records. A pipe has only records. A directory has such a file, `data`, and more records in
 * `data.N`.
 */
#include "formats/perf/perf_reader.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "formats/format_limits.h"
#include "formats/perf/attr.h"
#include "formats/perf/header_features.h"
#include "formats/perf/record_decoder.h"
#include "formats/perf/record_scanner.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define PIPE_HEADER_SIZE 16
#define FEATURE_BITS 256
#define FEATURE_HOSTNAME 3
#define FEATURE_DIR_FORMAT 24

struct file_section {
	uint64_t offset;
	uint64_t size;
};

struct perf_file {
	struct perf_session perf;
	GArray *sources; /* of struct scan_source; the first is the main file */
};

static bool has_magic(struct bytes start, const char *magic)
{
	return start.size >= 8 && !memcmp(start.data, magic, 8);
}

static bool is_big_endian(struct bytes start)
{
	/* The original magic is byte-order independent, so the header size indicates the order. */
	return has_magic(start, "2ELIFREP") ||
	       (has_magic(start, "PERFFILE") && start.size > 8 && !start.data[8]);
}

static bool perf_probe(struct bytes start)
{
	return has_magic(start, "PERFILE2") || has_magic(start, "2ELIFREP") ||
	       has_magic(start, "PERFFILE");
}

static bool perf_is_pipe(struct bytes start)
{
	return perf_probe(start) && start.size >= PIPE_HEADER_SIZE &&
	       load_uint(start.data + 8, 8, is_big_endian(start)) == PIPE_HEADER_SIZE;
}

static int compare_parts(const void *a, const void *b)
{
	const char *left = *(char *const *)a, *right = *(char *const *)b;

	return strverscmp(left, right);
}

void perf_list_parts(const char *directory, GPtrArray *paths)
{
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		if (g_regex_match_simple("^data\\.\\d+$", name, G_REGEX_RAW, 0))
			g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
	}
	g_ptr_array_sort(paths, compare_parts);
}

static struct file_section read_section(struct cursor *cursor)
{
	const uint64_t offset = cursor_read_u64(cursor);

	return (struct file_section){ offset, cursor_read_u64(cursor) };
}

/* Reads a range into `*memory`. The cursor is overrun unless the file holds all of it. */
static struct cursor load_section(struct recording *recording, struct file_section range,
				  uint8_t **memory)
{
	struct cursor missing = cursor_from_buffer(NULL, 0, recording->big_endian);

	missing.overrun = true;
	if (range.size > MIN(recording->size, MAX_SECTION_SIZE))
		return missing;
	*memory = g_malloc(range.size);
	if (recording_read_at(recording, *memory, range.size, range.offset) != (ssize_t)range.size)
		return missing;
	return cursor_from_buffer(*memory, range.size, recording->big_endian);
}

static bool read_attrs(struct perf_session *perf, struct file_section range, uint64_t entry_size,
		       GError **error)
{
	g_autofree uint8_t *memory = NULL;
	struct cursor entries = load_section(perf->recording, range, &memory);
	uint64_t ids_size = 0;

	if (!range.size)
		return true; /* as from `perf sched stats record` */
	if (entries.overrun || entry_size < PERF_ATTR_SIZE_VER0 + 16 || range.size < entry_size)
		return fail(error, "truncated or corrupt in the descriptions of its events");
	while (cursor_get_remaining(&entries) >= entry_size) {
		struct attr *attr = attr_add(perf, cursor_split(&entries, entry_size - 16), error);
		const struct file_section id_section = read_section(&entries);
		g_autofree uint8_t *id_memory = NULL;
		const struct cursor ids = load_section(perf->recording, id_section, &id_memory);

		if (!attr)
			return false;
		ids_size += id_section.size;
		if (ids.overrun || ids_size > perf->recording->size)
			return fail(error, "truncated or corrupt in the ids of its events");
		attr_add_ids(perf, attr, ids);
	}
	return true;
}

/* The bitmap is an array of the writer's longs, whose width matters only on 32-bit big-endian. */
static void read_feature_bits(struct cursor bitmap, bool *present)
{
	struct cursor peek = bitmap;
	const uint64_t first = cursor_read_u64(&peek), hostname = 1U << FEATURE_HOSTNAME;
	const bool is_32_bit = bitmap.big_endian && !(first & hostname) && first >> 32 & hostname;
	const unsigned int word_bits = is_32_bit ? 32 : 64;

	for (unsigned int base = 0; base < FEATURE_BITS; base += word_bits) {
		const uint64_t word = cursor_read_uint(&bitmap, word_bits / 8);

		for (unsigned int bit = 0; bit < word_bits; bit++)
			present[base + bit] = word >> bit & 1;
	}
}

static bool read_feature(struct perf_session *perf, unsigned int feature, uint64_t entry_offset)
{
	g_autofree uint8_t *entry_memory = NULL;
	g_autofree uint8_t *memory = NULL;
	struct cursor entry = load_section(
		perf->recording, (struct file_section){ entry_offset, 16 }, &entry_memory);
	const struct cursor data = load_section(perf->recording, read_section(&entry), &memory);

	return !entry.overrun && !data.overrun && header_process_feature(perf, feature, data);
}

static void read_features(struct perf_session *perf, const bool *present, uint64_t table)
{
	unsigned int unreadable = 0;
	uint64_t entry = table;

	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		if (!present[feature])
			continue;
		unreadable +=
			header_is_feature_supported(feature) && !read_feature(perf, feature, entry);
		entry += 16;
	}
	if (unreadable)
		recording_report_corruption(
			perf->recording, table,
			"%u of the sections with event names, build ids and formats are unreadable",
			unreadable);
}

/* All data.N files stay open, and a machine with many CPUs exceeds the default RLIMIT_NOFILE. */
static void raise_open_file_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

/* perf numbers data.N from 0, and keeps empty files. Returns the next expected number. */
static uint64_t report_missing_parts(struct recording *recording, uint64_t expected,
				     const char *name)
{
	const uint64_t number = g_ascii_strtoull(name + strlen("data."), NULL, 10);

	if (number > expected)
		diagnostics_add(&recording->diagnostics, DIAGNOSTIC_DAMAGED, number - expected,
				"parts of the directory are missing, from data.%" G_GUINT64_FORMAT
				" on",
				expected);
	return number + 1;
}

static bool open_parts(struct perf_file *file, GError **error)
{
	struct recording *recording = file->perf.recording;
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	uint64_t expected = 0;

	raise_open_file_limit();
	perf_list_parts(recording->path, paths);
	for (size_t i = 0; i < paths->len; i++) {
		struct scan_source source = {
			.name = recording_own_memory(recording,
						     g_path_get_basename(paths->pdata[i])),
		};
		struct stat status;

		errno = 0;
		source.fd = file_open_regular(paths->pdata[i]);
		if (source.fd < 0 && !errno)
			return fail(error, "%s is not a regular file", source.name);
		if (source.fd < 0)
			return recording_fail_read(source.name, errno, error);
		expected = report_missing_parts(recording, expected, source.name);
		source.end = fstat(source.fd, &status) ? UINT64_MAX : (uint64_t)status.st_size;
		recording->size += source.end;
		g_array_append_val(file->sources, source);
	}
	g_array_index(file->sources, struct scan_source, 0).has_rounds = !paths->len;
	return true;
}

static bool open_file(struct perf_file *file, struct cursor header, GError **error)
{
	struct recording *recording = file->perf.recording;
	const uint64_t header_size = cursor_read_u64(&header), attr_size = cursor_read_u64(&header);
	const struct file_section attrs = read_section(&header), data = read_section(&header);
	struct scan_source source = { recording->fd, NULL, data.offset, .has_rounds = true };
	bool features[FEATURE_BITS] = { false };

	read_section(&header); /* event types, long unused */
	if (header.overrun || __builtin_add_overflow(data.offset, data.size, &source.end))
		return fail(error, "truncated or corrupt in its header");
	if (header_size >= 104)
		read_feature_bits(header, features);
	if (!read_attrs(&file->perf, attrs, attr_size, error))
		return false;
	if (data.size) {
		read_features(&file->perf, features, source.end);
	} else {
		source.end = MAX(recording->size, data.offset);
		diagnostics_add(
			&recording->diagnostics, DIAGNOSTIC_UNFINISHED, 1,
			"the recorder was killed or is still running, so event names, build ids and formats are missing");
	}
	g_array_append_val(file->sources, source);
	if (g_file_test(recording->path, G_FILE_TEST_IS_DIR))
		return open_parts(file, error);
	if (!features[FEATURE_DIR_FORMAT])
		return true;
	return fail(error,
		    "only the header of a recording made with --threads; import its directory");
}

static bool perf_open(struct recording *recording, struct bytes start, GError **error)
{
	struct perf_file *file = g_new0(struct perf_file, 1);
	struct cursor header = cursor_from_buffer(start.data, start.size, is_big_endian(start));

	recording->reader_state = file;
	recording->big_endian = header.big_endian;
	file->sources = g_array_new(FALSE, FALSE, sizeof(struct scan_source));
	file->perf.recording = recording;
	file->perf.attrs = g_ptr_array_new_with_free_func(attr_destroy);
	file->perf.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	file->perf.split = g_byte_array_new();
	cursor_skip(&header, 8);
	if (!perf_is_pipe(start))
		return open_file(file, header, error);

	struct scan_source source = { recording->fd, NULL, PIPE_HEADER_SIZE, recording->size,
				      .has_rounds = true };

	if (recording->is_stream) {
		const size_t size = start.size - PIPE_HEADER_SIZE;

		source.is_stream = true;
		source.end = UINT64_MAX;
		source.buffered.size = size;
		source.buffered.data = recording_own_memory(
			recording, g_memdup2(start.data + PIPE_HEADER_SIZE, size));
	}
	g_array_append_val(file->sources, source);
	return true;
}

static void decode_queue_cleanup(struct decode_queue **decode_queue)
{
	decode_queue_destroy(*decode_queue);
}

static void ordered_events_cleanup(struct ordered_events **order)
{
	ordered_events_destroy(*order);
}

/* perf commands other than `record` write the same format, with counts instead of samples. */
static bool check_contents(const struct perf_session *perf, GError **error)
{
	if (perf->has_samples)
		return true;
	if (perf->dropped[DROPPED_STAT_RECORD])
		return fail(
			error,
			"a file from 'perf stat record', which has counter values and no samples; read it with 'perf stat report', or record with 'perf record'");
	if (perf->dropped[DROPPED_SCHEDSTAT_RECORD])
		return fail(
			error,
			"a file from 'perf sched stats record', which has scheduler statistics and no samples; read it with 'perf sched stats report', or record with 'perf sched record'");
	if (!perf->attrs->len)
		return fail(
			error,
			"it ends before it describes any event; did the recorder fail to start?");
	return true;
}

static bool perf_read(struct recording *recording, struct record_sink *sink, GError **error)
{
	struct perf_file *file = recording->reader_state;
	CLEANUP(decode_queue_cleanup)
	struct decode_queue *decode_queue =
		decode_queue_create(decode_record, &file->perf, sink->threaded);
	const struct ordered_events_client client = { &file->perf, recording->big_endian,
						      decode_record_time, decode_queue };
	CLEANUP(ordered_events_cleanup)
	struct ordered_events *order = ordered_events_create(&client);

	file->perf.sink = sink;
	file->perf.decode_queue = decode_queue;
	for (size_t i = 0; i < file->sources->len; i++) {
		if (!scan_records(&file->perf, order,
				  &g_array_index(file->sources, struct scan_source, i), error))
			return false;
	}
	if (!ordered_events_flush_all(order, error))
		return false;
	if (!decode_queue_wait(decode_queue, error))
		return false;
	if (ordered_events_get_missing_bytes(order))
		diagnostics_add(&recording->diagnostics, DIAGNOSTIC_DAMAGED, 1,
				"the file changed while it was read, and %" G_GUINT64_FORMAT
				" bytes were lost",
				ordered_events_get_missing_bytes(order));
	decode_finish(&file->perf);
	return check_contents(&file->perf, error);
}

static void perf_close(void *state)
{
	struct perf_file *file = state;

	for (size_t i = 1; i < file->sources->len; i++)
		close(g_array_index(file->sources, struct scan_source, i).fd);
	g_array_unref(file->sources);
	g_ptr_array_unref(file->perf.attrs);
	g_hash_table_unref(file->perf.build_ids);
	g_byte_array_unref(file->perf.split);
	idmap_deinit(&file->perf.attr_by_id);
	idmap_deinit(&file->perf.counts);
	idmap_deinit(&file->perf.lost_counts);
	idmap_deinit(&file->perf.pid_by_tid);
	g_free(file);
}

const struct reader_ops perf_reader = {
	.name = "perf",
	.features = TRACE_MAPS | TRACE_TASK_RECORDS | TRACE_SCOPE | TRACE_EVENT_ATTRS,
	.idle_comm = "swapper",
	.hints = {
		.lost_events = "record with a larger -m",
		.stack_command = "perf record -g",
		.no_stacks = "stacks were not recorded; add -g to 'perf record'",
	},
	.probe = perf_probe,
	.is_streamable = perf_is_pipe,
	.open = perf_open,
	.read = perf_read,
	.close = perf_close,
};
