#include "store/write/db_mode.h"

#include <errno.h>
#include <unistd.h>

const char *const db_file_suffixes[DB_FILE_COUNT] = { "", "-journal", "-wal", "-shm" };

/* The permission bits of the group and the others that give access to the file's contents. */
static mode_t get_reader_bits(const struct stat *status)
{
	if (S_ISDIR(status->st_mode))
		return (status->st_mode & (S_IXGRP | S_IXOTH)) << 2;
	return S_ISREG(status->st_mode) ? status->st_mode & (S_IRGRP | S_IROTH) : 0;
}

/* Returns the path with db_file_suffixes[index], or NULL unless it is a regular file. */
static char *find_file(const char *db_path, size_t index, struct stat *status)
{
	g_autofree char *path = g_strconcat(db_path, db_file_suffixes[index], NULL);

	if (lstat(path, status) || !S_ISREG(status->st_mode))
		return NULL;
	return g_steal_pointer(&path);
}

static mode_t get_restricted_mode(const struct stat *file, const struct stat *source)
{
	const bool keeps_group =
		get_reader_bits(source) & S_IRGRP && source->st_gid == file->st_gid;

	return file->st_mode & (keeps_group ? 0770 : 0700);
}

static bool restrict_file(const char *path, const struct stat *file, const struct stat *source,
			  GError **error)
{
	const mode_t mode = get_restricted_mode(file, source);

	if (file->st_uid != geteuid() && file->st_uid != source->st_uid && file->st_uid)
		return fail(
			error,
			"it is private, and %s belongs to another user; choose another database with -d",
			path);
	if (mode != (file->st_mode & 0777) && chmod(path, mode))
		return fail(error, "it is private, and the mode of %s cannot be changed: %s", path,
			    g_strerror(errno));
	return true;
}

bool db_mode_restrict(struct db_mode_change *change, const char *db_path, const struct stat *source,
		      GError **error)
{
	if (get_reader_bits(source) == (S_IRGRP | S_IROTH))
		return true;
	for (size_t i = 0; i < DB_FILE_COUNT; i++) {
		struct stat file;
		g_autofree char *path = find_file(db_path, i, &file);

		if (!path)
			continue;
		if (!restrict_file(path, &file, source, error))
			return false;

		const mode_t old_mode = file.st_mode & 0777;
		const mode_t new_mode = get_restricted_mode(&file, source);

		if (i || new_mode == old_mode)
			continue;
		if (!change->old_mode)
			change->old_mode = old_mode;
		change->new_mode = new_mode;
	}
	return true;
}

/* SQLite creates each side file with the main file's mode. */
bool db_mode_restore(const struct db_mode_change *change, const char *db_path)
{
	bool restored = true;

	for (size_t i = 0; i < DB_FILE_COUNT; i++) {
		struct stat file;
		g_autofree char *path = find_file(db_path, i, &file);

		if (!path || (file.st_mode & 0777) != change->new_mode)
			continue;
		if (chmod(path, change->old_mode))
			restored = false;
	}
	return restored;
}
