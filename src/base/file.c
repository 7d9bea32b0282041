#include "base/file.h"

#include "base/protected_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int file_open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;

	/*
	 * The path may have been replaced since stat(), so open without blocking and check again.
	 */
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd >= 0 && (fstat(fd, &status) || !S_ISREG(status.st_mode))) {
		close(fd);
		return -1;
	}
	if (fd >= 0)
		protected_files_add(&status);
	return fd;
}

ssize_t file_read(int fd, void *buffer, size_t size)
{
	size_t total = 0;

	while (total < size) {
		const ssize_t read_size = read(fd, (char *)buffer + total, size - total);

		if (read_size <= 0)
			return read_size < 0 ? -1 : (ssize_t)total;
		total += read_size;
	}
	return (ssize_t)total;
}

ssize_t file_read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	size_t total = 0;

	while (total < size && offset <= (uint64_t)INT64_MAX - size) {
		const ssize_t read_size =
			pread(fd, (char *)buffer + total, size - total, (off_t)(offset + total));

		if (read_size <= 0)
			return read_size < 0 ? -1 : (ssize_t)total;
		total += read_size;
	}
	return (ssize_t)total;
}

GString *file_read_all(int fd, size_t limit, GError **error)
{
	const size_t chunk_size = 1 << 18;
	g_autoptr(GString) text = g_string_new(NULL);
	ssize_t read_size;

	do {
		const size_t size = text->len;

		g_string_set_size(text, size + chunk_size);
		read_size = file_read(fd, text->str + size, chunk_size);
		if (read_size < 0) {
			fail(error, "%s", g_strerror(errno));
			return NULL;
		}
		g_string_truncate(text, size + read_size);
		if (text->len > limit) {
			fail(error, "larger than the limit of %zu MiB", limit >> 20);
			return NULL;
		}
	} while ((size_t)read_size == chunk_size);
	return g_steal_pointer(&text);
}

int file_open_temporary(GError **error)
{
	g_autofree char *path = NULL;
	const int fd = g_file_open_tmp("tracedb-XXXXXX", &path, error);

	if (fd >= 0)
		unlink(path);
	return fd;
}

bool file_write_at(int fd, const void *buffer, size_t size, uint64_t offset, GError **error)
{
	for (size_t total = 0; total < size;) {
		const ssize_t written_size = pwrite(fd, (const char *)buffer + total, size - total,
						    (off_t)(offset + total));

		if (written_size < 0)
			return fail(error, "%s", g_strerror(errno));
		total += written_size;
	}
	return true;
}

int64_t file_get_birth_time(int fd)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) || !(status.stx_mask & STATX_BTIME))
		return 0;
	return file_time_from_timespec(status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

/* Returns NULL unless exactly one entry of `directory` has `display_name`. */
static char *find_entry_by_display_name(const char *directory, const char *display_name)
{
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
	g_autofree char *path = NULL;

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *valid_name = g_utf8_make_valid(name, -1);

		if (strcmp(valid_name, display_name) != 0)
			continue;
		if (path)
			return NULL;
		path = g_build_filename(directory, name, NULL);
	}
	return g_steal_pointer(&path);
}

char *file_find_by_display_path(const char *display_path)
{
	g_auto(GStrv) names = g_strsplit(display_path, "/", -1);
	g_autofree char *path = g_strdup("/");

	for (char **name = names; path && *name; name++) {
		g_autofree char *directory = g_steal_pointer(&path);

		path = strstr(*name, "\ufffd") ? find_entry_by_display_name(directory, *name)
					       : g_build_filename(directory, *name, NULL);
	}
	return path && g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

int64_t file_time_from_timespec(int64_t seconds, int64_t nanoseconds)
{
	const int64_t second = 1000000000;

	return CLAMP(seconds, 0, INT64_MAX / second - 1) * second + nanoseconds;
}
