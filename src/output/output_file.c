#include "output/output_file.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/protected_files.h"
#include "base/signal_cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static bool fail_errno(GError **error)
{
	return fail(error, "%s", g_strerror(errno));
}

/*
 * tracedb's output is always text, whereas every recording and database has a NUL near its start.
 * That includes files without a magic number, such as perf's data.N.
 */
static bool check_replaceable(const char *path, const struct stat *status, GError **error)
{
	char head[4096];

	if (protected_files_contain(status))
		return fail(error, "not overwritten, since this command reads or writes that file");
	if (access(path, W_OK))
		return fail_errno(error);

	AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	const ssize_t size = fd < 0 ? -1 : file_read(fd, head, sizeof(head));

	if (size < 0)
		return fail(error, "not overwritten, since it cannot be read to check its type");
	if (memchr(head, 0, size))
		return fail(
			error,
			"not overwritten, since it is a recording, a database or other binary data");
	return true;
}

static bool create_temporary_file(struct output_file *file, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(file->target);
	g_autofree char *path = g_build_filename(directory, ".tracedb-XXXXXX", NULL);

	file->fd = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, 0600);
	if (file->fd < 0)
		return fail_errno(error);
	file->temporary_path = g_steal_pointer(&path);
	signal_cleanup_add(file->temporary_path);
	return true;
}

static void release_temporary_path(struct output_file *file)
{
	signal_cleanup_remove(file->temporary_path);
	g_clear_pointer(&file->temporary_path, g_free);
}

/* Returns whether `status` is the file of standard output, as with "-o /dev/stdout >> log". */
static bool is_standard_output(const struct stat *status)
{
	struct stat out;

	return !fstat(STDOUT_FILENO, &out) && out.st_dev == status->st_dev &&
	       out.st_ino == status->st_ino;
}

bool output_file_init(struct output_file *file, const char *path, GError **error)
{
	struct stat status;

	*file = (struct output_file){ .fd = -1 };
	if (stat(path, &status)) {
		if (errno != ENOENT || !*path)
			return fail_errno(error);
		file->target = g_strdup(path);
		return create_temporary_file(file, error);
	}
	if (S_ISBLK(status.st_mode))
		return fail(error, "not overwritten, since it is a block device");
	if (!S_ISREG(status.st_mode) || is_standard_output(&status)) {
		file->fd = is_standard_output(&status)
				   ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
				   : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		if (file->fd < 0)
			return fail_errno(error);
		return true;
	}
	file->target = realpath(path, NULL);
	if (!file->target)
		return fail_errno(error);
	if (!check_replaceable(path, &status, error))
		return false;
	return create_temporary_file(file, error);
}

void output_file_deinit(struct output_file *file)
{
	close_descriptor(&file->fd);
	if (file->temporary_path) {
		unlink(file->temporary_path);
		release_temporary_path(file);
	}
	g_free(file->target);
}

/* In a file of another group, the group and the others get only the access that both had. */
static mode_t get_mode_for_group(struct outfile_permissions permissions, gid_t gid)
{
	const mode_t common = permissions.mode & permissions.mode >> 3 & S_IRWXO;

	if (gid == permissions.gid)
		return permissions.mode;
	return (permissions.mode & S_IRWXU) | common << 3 | common;
}

bool output_file_commit(struct output_file *file, struct outfile_permissions permissions,
			GError **error)
{
	struct stat replaced, status;

	if (!file->target)
		return true;
	/* The command has now read all its inputs, so the check is repeated. */
	if (!stat(file->target, &replaced)) {
		if (!check_replaceable(file->target, &replaced, error))
			return false;
		permissions = (struct outfile_permissions){ .mode = replaced.st_mode & 0777,
							    .gid = replaced.st_gid };
		/* Only a member may choose the group; otherwise the mode is reduced below. */
		G_GNUC_UNUSED const int result = fchown(file->fd, (uid_t)-1, replaced.st_gid);
	}
	if (fstat(file->fd, &status))
		return fail_errno(error);
	/*
	 * This fails on a file system without modes, such as FAT. On failure the mode stays 0600.
	 */
	(void)fchmod(file->fd, get_mode_for_group(permissions, status.st_gid));

	/* A network file system may report a full disk only on closing. */
	const int fd = file->fd;

	file->fd = -1;
	if (close(fd))
		return fail_errno(error);
	if (rename(file->temporary_path, file->target))
		return fail_errno(error);
	release_temporary_path(file);
	protected_files_add(&status);
	return true;
}
