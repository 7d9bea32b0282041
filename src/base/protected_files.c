#include "base/protected_files.h"

#include <glib.h>
#include <stdint.h>

static GMutex lock;
static GHashTable *file_ids;

static GBytes *create_file_id(const struct stat *status)
{
	const uint64_t id[] = { status->st_dev, status->st_ino };

	return g_bytes_new(id, sizeof(id));
}

void protected_files_add(const struct stat *status)
{
	g_mutex_lock(&lock);
	if (!file_ids)
		file_ids = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						 (GDestroyNotify)g_bytes_unref, NULL);
	g_hash_table_add(file_ids, create_file_id(status));
	g_mutex_unlock(&lock);
}

bool protected_files_contain(const struct stat *status)
{
	g_autoptr(GBytes) id = create_file_id(status);

	g_mutex_lock(&lock);
	const bool found = file_ids && g_hash_table_contains(file_ids, id);
	g_mutex_unlock(&lock);
	return found;
}
