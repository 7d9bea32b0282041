#include "base/archives.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/interrupt.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>

#define BLOCK_SIZE_BYTES (128 << 10)
#define MAX_OPEN_DIRECTORIES 16

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

/* A stream whose first bytes were already read. */
struct input_stream {
	int fd;
	struct bytes start;
	uint8_t buffer[BLOCK_SIZE_BYTES];
};

static struct archive *create_reader(bool with_archives)
{
	struct archive *reader = archive_read_new();

	archive_read_support_filter_gzip(reader);
	archive_read_support_filter_zstd(reader);
	archive_read_support_filter_xz(reader);
	archive_read_support_filter_bzip2(reader);
	archive_read_support_format_raw(reader);
	if (with_archives) {
		archive_read_support_format_tar(reader);
		archive_read_support_format_zip(reader);
	}
	return reader;
}

static bool fail_archive(struct archive *archive, const char *action, GError **error)
{
	return fail(error, "cannot %s: %s", action,
		    archive_error_string(archive) ?: "the data is truncated or corrupt");
}

/* Returns a reader at the first entry of `fd`, or NULL. */
static struct archive *open_first_entry(int fd, bool with_archives)
{
	g_autoptr(Archive) reader = create_reader(with_archives);
	struct archive_entry *entry;

	if (fd < 0 || archive_read_open_fd(reader, fd, BLOCK_SIZE_BYTES) != ARCHIVE_OK)
		return NULL;
	if (archive_read_next_header(reader, &entry) < ARCHIVE_WARN)
		return NULL;
	return g_steal_pointer(&reader);
}

bool container_is_archive(const char *path)
{
	AUTO_CLOSE const int fd = file_open_regular(path);
	g_autoptr(Archive) reader = open_first_entry(fd, true);

	return reader && archive_format(reader) != ARCHIVE_FORMAT_RAW;
}

size_t container_read_start(const char *path, void *buffer, size_t size)
{
	AUTO_CLOSE const int fd = file_open_regular(path);
	g_autoptr(Archive) reader = open_first_entry(fd, false);
	const ssize_t read_size = reader ? archive_read_data(reader, buffer, size) : 0;

	return MAX(read_size, 0);
}

static la_ssize_t read_stream(struct archive *reader, void *data, const void **block)
{
	struct input_stream *stream = data;
	const struct bytes start = stream->start;

	if (start.size) {
		stream->start.size = 0;
		*block = start.data;
		return (la_ssize_t)start.size;
	}

	const ssize_t read_size = file_read(stream->fd, stream->buffer, sizeof(stream->buffer));

	if (read_size < 0)
		archive_set_error(reader, errno, "%s", g_strerror(errno));
	*block = stream->buffer;
	return read_size;
}

typedef bool block_writer(void *output, struct bytes block, GError **error);

/* Copies the current entry. `*total_size` accumulates over the entries of an archive. */
static bool copy_entry(struct archive *reader, block_writer *write_block, void *output,
		       uint64_t *total_size, GError **error)
{
	g_autofree uint8_t *buffer = g_malloc(BLOCK_SIZE_BYTES);

	for (;;) {
		const la_ssize_t size = archive_read_data(reader, buffer, BLOCK_SIZE_BYTES);

		if (!interrupt_check(error))
			return false;
		if (size < 0)
			return fail_archive(reader, "decompress", error);
		if (!size)
			return true;
		*total_size += size;
		if (*total_size > (uint64_t)MAX_DECOMPRESSED_GIB << 30)
			return fail(error, "the decompressed size exceeds the limit of %d GiB",
				    MAX_DECOMPRESSED_GIB);
		if (!write_block(output, (struct bytes){ .data = buffer, .size = size }, error)) {
			g_prefix_error(error,
				       "cannot write to a temporary file in %s: ", g_get_tmp_dir());
			return false;
		}
	}
}

struct temporary_output {
	int fd;
	uint64_t offset;
};

static bool write_temporary_block(void *data, struct bytes block, GError **error)
{
	struct temporary_output *output = data;
	const uint64_t offset = output->offset;

	output->offset += block.size;
	return file_write_at(output->fd, block.data, block.size, offset, error);
}

bool container_decompress(int fd, struct bytes start, int *output_fd, GError **error)
{
	g_autofree struct input_stream *stream = g_new(struct input_stream, 1);
	g_autoptr(Archive) reader = create_reader(false);
	struct archive_entry *entry;
	uint64_t total_size = 0;

	stream->fd = fd;
	stream->start = start;
	*output_fd = -1;
	if (archive_read_open(reader, stream, NULL, read_stream, NULL) != ARCHIVE_OK)
		return fail_archive(reader, "decompress", error);
	if (archive_filter_count(reader) == 1)
		return true;
	if (archive_read_next_header(reader, &entry) != ARCHIVE_OK)
		return fail_archive(reader, "decompress", error);

	AUTO_CLOSE int temporary_fd = file_open_temporary(error);
	struct temporary_output output = { .fd = temporary_fd };

	if (temporary_fd < 0)
		return false;
	if (!copy_entry(reader, write_temporary_block, &output, &total_size, error))
		return false;
	*output_fd = temporary_fd;
	temporary_fd = -1;
	return true;
}

static bool write_member_block(void *writer, struct bytes block, GError **error)
{
	if (archive_write_data(writer, block.data, block.size) < 0)
		return fail(error, "%s", g_strerror(archive_errno(writer)));
	return true;
}

/* Moves the entry's paths under `directory`, and makes it private. */
static void confine_entry(struct archive_entry *entry, const char *directory)
{
	g_autofree char *path = g_build_filename(directory, archive_entry_pathname(entry), NULL);

	archive_entry_copy_pathname(entry, path);
	archive_entry_set_perm(entry, archive_entry_filetype(entry) == AE_IFDIR ? 0700 : 0600);
	if (archive_entry_hardlink(entry)) {
		g_autofree char *target =
			g_build_filename(directory, archive_entry_hardlink(entry), NULL);

		archive_entry_copy_hardlink(entry, target);
	}
}

static bool extract_member(struct extracted_archive *extracted, struct archive *reader,
			   struct archive *writer, struct archive_entry *entry,
			   uint64_t *total_size, GError **error)
{
	const mode_t type = archive_entry_filetype(entry);
	const bool is_file = type == AE_IFREG || archive_entry_hardlink(entry);

	if (!archive_entry_pathname(entry))
		return fail(error, "the name of a member cannot be converted to this locale");
	if (!is_file && type != AE_IFDIR && type != AE_IFLNK)
		return true;
	confine_entry(entry, extracted->directory);
	if (archive_write_header(writer, entry) < ARCHIVE_WARN)
		return fail_archive(writer, "extract a member", error);
	if (!copy_entry(reader, write_member_block, writer, total_size, error))
		return false;
	if (archive_write_finish_entry(writer) < ARCHIVE_WARN)
		return fail_archive(writer, "extract a member", error);
	if (is_file)
		g_ptr_array_add(extracted->files, g_strdup(archive_entry_pathname(entry)));
	return true;
}

static bool extract_members(struct extracted_archive *extracted, const char *path, GError **error)
{
	g_autoptr(Archive) reader = create_reader(true);
	g_autoptr(Archive) writer = archive_write_disk_new();
	uint64_t total_size = 0;

	/* Modification times are kept, since a binary that is newer than its recording is stale. */
	archive_write_disk_set_options(writer, ARCHIVE_EXTRACT_SECURE_SYMLINKS |
						       ARCHIVE_EXTRACT_SECURE_NODOTDOT |
						       ARCHIVE_EXTRACT_TIME);
	if (archive_read_open_filename(reader, path, BLOCK_SIZE_BYTES) != ARCHIVE_OK)
		return fail_archive(reader, "read the archive", error);
	for (size_t member_count = 0; member_count <= MAX_ARCHIVE_MEMBERS; member_count++) {
		struct archive_entry *entry;
		const int status = archive_read_next_header(reader, &entry);

		if (status == ARCHIVE_EOF)
			return true;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return fail_archive(reader, "read the archive", error);
		if (!extract_member(extracted, reader, writer, entry, &total_size, error))
			return false;
	}
	return fail(error, "the archive exceeds the limit of %d members", MAX_ARCHIVE_MEMBERS);
}

struct extracted_archive *extracted_archive_create(const char *path, GError **error)
{
	g_autoptr(ExtractedArchive) extracted = g_new0(struct extracted_archive, 1);
	g_autofree char *directory = g_dir_make_tmp("tracedb-XXXXXX", error);

	extracted->files = g_ptr_array_new_with_free_func(g_free);
	if (!directory)
		return NULL;
	/* libarchive refuses a path through any symbolic link, including one in $TMPDIR. */
	extracted->directory = realpath(directory, NULL);
	if (!extracted->directory) {
		fail(error, "%s: %s", directory, g_strerror(errno));
		return NULL;
	}
	if (!extract_members(extracted, path, error))
		return NULL;
	return g_steal_pointer(&extracted);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
	(void)remove(path);
	return 0;
}

void extracted_archive_destroy(struct extracted_archive *extracted)
{
	if (extracted->directory)
		nftw(extracted->directory, remove_entry, MAX_OPEN_DIRECTORIES,
		     FTW_DEPTH | FTW_PHYS);
	g_ptr_array_unref(extracted->files);
	free(extracted->directory);
	g_free(extracted);
}
