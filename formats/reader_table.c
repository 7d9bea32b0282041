#include "formats/reader_table.h"

#include "base/archives.h"
#include "base/file.h"
#include "formats/ftrace/ftrace_reader.h"
#include "formats/perf/perf_reader.h"
#include "formats/unsupported_format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define START_SIZE 1024

static const struct reader_ops *const readers[] = {
	&perf_reader,
	&ftrace_reader,
};

const struct recorder_hints *reader_get_hints(const char *format_name)
{
	static const struct recorder_hints generic_hints = {
		.stack_command = "perf record -g",
		.no_stacks = "stacks were not recorded",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
		if (!g_strcmp0(readers[i]->name, format_name))
			return &readers[i]->hints;
	}
	return &generic_hints;
}

GPtrArray *recording_list_files(const char *path)
{
	GPtrArray *files = g_ptr_array_new_with_free_func(g_free);

	if (!g_file_test(path, G_FILE_TEST_IS_DIR) || !strcmp(path, "-")) {
		g_ptr_array_add(files, g_strdup(path));
		return files;
	}
	g_ptr_array_add(files, g_build_filename(path, "data", NULL));
	perf_list_parts(path, files);
	return files;
}

static bool open_file(struct recording *recording, GError **error)
{
	const char *path = recording->path;
	struct stat status;

	if (!strcmp(path, "-")) {
		if (isatty(STDIN_FILENO))
			return fail(error, "standard input is a terminal; pipe a recording in");
		recording->fd = dup(STDIN_FILENO);
	} else if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
		g_autofree char *header = g_build_filename(path, "data", NULL);

		recording->fd = file_open_regular(header);
		if (recording->fd < 0 && errno != EACCES)
			return fail(
				error,
				"a directory, but not one from 'perf record --threads'; name the recordings in it");
	} else {
		recording->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	}
	if (recording->fd < 0 || fstat(recording->fd, &status))
		return fail(error, "%s", g_strerror(errno));
	recording->is_stream = !S_ISREG(status.st_mode);
	recording->size = recording->is_stream ? 0 : status.st_size;
	if (!recording->is_stream) {
		recording->created = file_get_birth_time(recording->fd);
		recording->modified =
			file_time_from_timespec(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	}
	return true;
}

/* Copies a stream to a temporary file, for formats that need random access. */
static bool spool_stream(struct recording *recording, struct bytes start, GError **error)
{
	const size_t buffer_size = 1 << 20;
	g_autofree uint8_t *buffer = g_malloc(buffer_size);
	const int stream = recording->fd;
	ssize_t read_size = (ssize_t)start.size;

	recording->fd = file_open_temporary(error);
	recording->spool_name = g_strdup_printf("a temporary file in %s", g_get_tmp_dir());

	bool copied = recording->fd >= 0;

	for (memcpy(buffer, start.data, start.size); copied && read_size;) {
		copied = file_write_at(recording->fd, buffer, read_size, recording->size, error);
		if (!copied)
			g_prefix_error(error,
				       "cannot write to a temporary file in %s: ", g_get_tmp_dir());
		recording->size += read_size;
		read_size = copied ? file_read(stream, buffer, buffer_size) : 0;
		if (read_size < 0)
			copied = fail(error, "%s", g_strerror(errno));
	}
	close(stream);
	return copied;
}

static bool open_with_reader(struct recording *recording, const struct reader_ops *reader,
			     struct bytes start, GError **error)
{
	const bool streamable = reader->is_streamable && reader->is_streamable(start);

	recording->reader = reader;
	recording->features = reader->features;
	if (recording->is_stream && !streamable) {
		if (!spool_stream(recording, start, error))
			return false;
	}

	const bool opened = reader->open(recording, start, error);

	if (!recording_check_reads(recording, error))
		return false;
	return opened;
}

static const struct reader_ops *find_reader(struct bytes start)
{
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
		if (readers[i]->probe(start))
			return readers[i];
	}
	return NULL;
}

bool recording_probe_file(const char *path)
{
	uint8_t buffer[START_SIZE];

	return find_reader((struct bytes){
		.data = buffer, .size = container_read_start(path, buffer, sizeof(buffer)) });
}

/* Reads the first bytes into `buffer`, and points `start` at them. */
static bool read_start(const struct recording *recording, uint8_t buffer[START_SIZE],
		       struct bytes *start, GError **error)
{
	const ssize_t read_size = file_read(recording->fd, buffer, START_SIZE);

	if (read_size < 0)
		return fail(error, "%s", g_strerror(errno));
	*start = (struct bytes){ .data = buffer, .size = read_size };
	return true;
}

/* If the input is compressed, replaces it by a decompressed copy and reads its start again. */
static bool decompress_input(struct recording *recording, uint8_t buffer[START_SIZE],
			     struct bytes *start, GError **error)
{
	struct stat status;
	int fd;

	if (!container_decompress(recording->fd, *start, &fd, error))
		return false;
	if (fd < 0)
		return true;
	close(recording->fd);
	recording->fd = fd;
	if (fstat(fd, &status))
		return fail(error, "%s", g_strerror(errno));
	recording->compressed_size = recording->size;
	recording->size = status.st_size;
	recording->is_stream = false;
	recording->spool_name = g_strdup_printf("a temporary file in %s", g_get_tmp_dir());
	return read_start(recording, buffer, start, error);
}

struct recording *recording_open(const char *path, GError **error)
{
	g_autoptr(Recording) recording = recording_create(path);
	uint8_t buffer[START_SIZE];
	struct bytes start;

	if (!open_file(recording, error))
		return NULL;
	if (!read_start(recording, buffer, &start, error))
		return NULL;
	if (start.size && !find_reader(start) &&
	    !decompress_input(recording, buffer, &start, error))
		return NULL;

	const struct reader_ops *reader = find_reader(start);

	if (!reader) {
		fail(error, "%s", describe_unsupported_format(start));
		return NULL;
	}
	if (!open_with_reader(recording, reader, start, error))
		return NULL;
	return g_steal_pointer(&recording);
}

struct recording *recording_reopen(const struct recording *recording, GError **error)
{
	g_autoptr(Recording) copy = recording_create(recording->path);

	copy->fd = fcntl(recording->fd, F_DUPFD_CLOEXEC, 0);
	if (copy->fd < 0) {
		fail(error, "%s", g_strerror(errno));
		return NULL;
	}
	copy->size = recording->size;
	if (!open_with_reader(copy, recording->reader, bytes_from_string(""), error))
		return NULL;
	return g_steal_pointer(&copy);
}
