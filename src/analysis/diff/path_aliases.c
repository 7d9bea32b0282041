#include "analysis/diff/path_aliases.h"

#include "base/text.h"

#include <string.h>

void path_aliases_init(struct path_aliases *aliases, const struct binary_renames *renames)
{
	aliases->renames = renames;
	aliases->paths = g_hash_table_new(g_str_hash, g_str_equal);
	aliases->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void path_aliases_deinit(struct path_aliases *aliases)
{
	g_hash_table_unref(aliases->paths);
	g_hash_table_unref(aliases->by_name);
}

/* perf names a kernel module by its .ko file, and ftrace as [name]. */
static char *get_canonical_name(const char *path)
{
	const char *name = text_get_basename(path), *suffix = g_strrstr(name, ".ko");

	if (suffix && (!suffix[3] || suffix[3] == '.'))
		return g_strdelimit(g_strdup_printf("[%.*s]", (int)(suffix - name), name), "-",
				    '_');
	return g_strdup(name);
}

const char *path_aliases_resolve(struct path_aliases *aliases, int side, const char *path)
{
	path = binary_renames_map_path(aliases->renames, side, path);
	if (!path || g_hash_table_contains(aliases->paths, path))
		return path;

	g_autofree char *name = get_canonical_name(path);

	if (side)
		return g_hash_table_lookup(aliases->by_name, name) ?: path;

	/* A base name that two of A's files share is ambiguous, and maps to NULL. */
	const char *unique = g_hash_table_contains(aliases->by_name, name) ? NULL : path;

	g_hash_table_add(aliases->paths, (char *)path);
	g_hash_table_insert(aliases->by_name, g_steal_pointer(&name), (char *)unique);
	return path;
}
