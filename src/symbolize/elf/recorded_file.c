#include "symbolize/elf/recorded_file.h"

#include "base/cleanup.h"
#include "base/file.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

int open_recorded_path(const struct symbol_options *options, const char *path)
{
	g_autofree char *full_path =
		g_build_filename(options->symfs ? options->symfs : "/", path, NULL);

	return *path == '/' ? file_open_regular(full_path) : -1;
}

/* overlayfs stores the layer in an inode's high bits, and few file systems report a generation. */
bool is_other_inode(int fd, const struct file_inode *inode)
{
	struct stat status;
	long generation = 0;

	if (fstat(fd, &status))
		return true;
	if (inode->number && (uint32_t)inode->number != (uint32_t)status.st_ino)
		return true;
	return inode->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) && generation &&
	       (uint32_t)generation != (uint32_t)inode->generation;
}

/* Compares whole seconds, since copying the recording may have truncated its mtime. */
bool is_newer_than_recording(int fd, const struct resolver_setup *setup)
{
	struct stat status;

	return setup->recorded_until && !fstat(fd, &status) &&
	       file_time_from_timespec(status.st_mtime, 0) > setup->recorded_until;
}

static bool can_compare_file_times(const struct resolver_setup *setup)
{
	return setup->recorded_here && setup->recorded_from && !setup->options->symfs;
}

static bool is_during_recording(const struct resolver_setup *setup, int64_t time)
{
	return time >= setup->recorded_from && time < setup->recorded_until;
}

bool is_created_during_recording(const struct resolver_setup *setup, const char *path)
{
	if (!can_compare_file_times(setup))
		return false;

	AUTO_CLOSE const int fd = open_recorded_path(setup->options, path);

	return is_during_recording(setup, file_get_birth_time(fd));
}

int64_t get_overwrite_time(const struct resolver_setup *setup, const char *path)
{
	if (!can_compare_file_times(setup))
		return 0;

	AUTO_CLOSE const int fd = open_recorded_path(setup->options, path);
	const int64_t birth = file_get_birth_time(fd);
	struct stat status;

	if (!birth || birth >= setup->recorded_from || fstat(fd, &status))
		return 0;

	const int64_t modified =
		file_time_from_timespec(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);

	return is_during_recording(setup, modified) ? modified : 0;
}

bool is_file_replaced(const struct resolver_setup *setup, const struct binary_identity *identity)
{
	AUTO_CLOSE const int fd = open_recorded_path(setup->options, identity->path);

	return is_other_inode(fd, &identity->inode);
}
