#include "store/db_vfs.h"

#include "store/write_behind.h"

#include <errno.h>
#include <glib.h>

/* SQLite reserves the file control opcodes below 100. */
#define FCNTL_WRITE_BEHIND 0x74646201

/* Follows the default VFS's own struct in the memory of each sqlite3_file. */
struct file_state {
	sqlite3_io_methods methods;
	const sqlite3_io_methods *base_methods;
	const char *path;	     /* NULL for a temporary file */
	struct write_behind *behind; /* NULL unless enabled */
};

static sqlite3_vfs *base_vfs;

/* Global, since a temporary file has no link to its connection and any thread may write. */
static GMutex lock;
static int last_code;
static char *last_description;

static struct file_state *get_state(sqlite3_file *file)
{
	return (struct file_state *)((char *)file + base_vfs->szOsFile);
}

static char *describe_file(sqlite3_file *file)
{
	const struct file_state *state = get_state(file);
	char *sample_path = NULL;

	if (state->path)
		return g_strdup(state->path);
	state->base_methods->xFileControl(file, SQLITE_FCNTL_TEMPFILENAME, (void *)&sample_path);

	g_autofree char *directory = g_path_get_dirname(sample_path ? sample_path : "");

	sqlite3_free(sample_path);
	return g_strdup_printf("a temporary file in %s (set TMPDIR to change the directory)",
			       directory);
}

/* Returns `code`. */
static int record_result(sqlite3_file *file, const char *operation, int code)
{
	if (code == SQLITE_OK || code == SQLITE_IOERR_SHORT_READ)
		return code;

	const int number = errno;
	g_autofree char *name = describe_file(file);

	g_mutex_lock(&lock);
	g_free(last_description);
	last_code = code;
	last_description = g_strdup_printf("cannot %s %s: %s", operation, name,
					   g_strerror(code == SQLITE_FULL ? ENOSPC : number));
	g_mutex_unlock(&lock);
	errno = number;
	return code;
}

static int write_directly(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
	return record_result(file, "write to",
			     get_state(file)->base_methods->xWrite(file, data, size, offset));
}

static int sync_directly(sqlite3_file *file, int flags)
{
	return record_result(file, "sync", get_state(file)->base_methods->xSync(file, flags));
}

static int read_file(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
	const struct file_state *state = get_state(file);
	const int code = write_behind_flush_range(state->behind, size, offset);

	if (code != SQLITE_OK)
		return code;
	return record_result(file, "read", state->base_methods->xRead(file, data, size, offset));
}

static int write_file(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
	const struct file_state *state = get_state(file);

	if (state->behind)
		return write_behind_write(state->behind, data, size, offset);
	return write_directly(file, data, size, offset);
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
	const struct file_state *state = get_state(file);
	const int code = write_behind_flush(state->behind);

	if (code != SQLITE_OK)
		return code;
	return record_result(file, "truncate", state->base_methods->xTruncate(file, size));
}

static int sync_file(sqlite3_file *file, int flags)
{
	const int code = write_behind_flush(get_state(file)->behind);

	if (code != SQLITE_OK)
		return code;
	return sync_directly(file, flags);
}

static int get_file_size(sqlite3_file *file, sqlite3_int64 *size)
{
	const struct file_state *state = get_state(file);
	const int code = write_behind_flush(state->behind);

	if (code != SQLITE_OK)
		return code;
	return state->base_methods->xFileSize(file, size);
}

/* Only a failed transaction unlocks during write-behind, so a write error is irrelevant. */
static int unlock_file(sqlite3_file *file, int level)
{
	const struct file_state *state = get_state(file);

	write_behind_flush(state->behind);
	return state->base_methods->xUnlock(file, level);
}

static int control_file(sqlite3_file *file, int opcode, void *argument)
{
	const struct write_behind_ops ops = { .write = write_directly, .sync = sync_directly };
	struct file_state *state = get_state(file);

	if (opcode != FCNTL_WRITE_BEHIND)
		return state->base_methods->xFileControl(file, opcode, argument);

	const int code = write_behind_destroy(g_steal_pointer(&state->behind));

	if (*(const bool *)argument)
		state->behind = write_behind_create(file, ops);
	return code;
}

static int open_file(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *path, sqlite3_file *file,
		     int flags, int *out_flags)
{
	const int code = base_vfs->xOpen(base_vfs, path, file, flags, out_flags);
	struct file_state *state = get_state(file);

	if (code != SQLITE_OK)
		return code;
	*state = (struct file_state){
		.methods = *file->pMethods,
		.base_methods = file->pMethods,
		.path = path,
	};
	state->methods.xRead = read_file;
	state->methods.xWrite = write_file;
	state->methods.xTruncate = truncate_file;
	state->methods.xSync = sync_file;
	state->methods.xFileSize = get_file_size;
	state->methods.xUnlock = unlock_file;
	state->methods.xFileControl = control_file;
	file->pMethods = &state->methods;
	return SQLITE_OK;
}

static void *register_vfs(G_GNUC_UNUSED void *data)
{
	static sqlite3_vfs vfs;

	base_vfs = sqlite3_vfs_find(NULL);
	vfs = *base_vfs;
	vfs.zName = "tracedb";
	vfs.szOsFile += sizeof(struct file_state);
	vfs.xOpen = open_file;
	sqlite3_vfs_register(&vfs, 0);
	return &vfs;
}

const char *db_vfs_get_name(void)
{
	static GOnce once = G_ONCE_INIT;
	const sqlite3_vfs *vfs = g_once(&once, register_vfs, NULL);

	return vfs->zName;
}

char *db_vfs_describe_failure(int extended_code)
{
	g_mutex_lock(&lock);
	char *description = extended_code == last_code ? g_strdup(last_description) : NULL;
	g_mutex_unlock(&lock);
	return description;
}

int db_vfs_set_write_behind(sqlite3 *db, bool enabled)
{
	const int code = sqlite3_file_control(db, "main", FCNTL_WRITE_BEHIND, &enabled);

	return code == SQLITE_NOTFOUND ? SQLITE_OK : code;
}
