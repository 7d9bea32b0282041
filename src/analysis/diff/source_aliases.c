#include "analysis/diff/source_aliases.h"

#include <string.h>

/* The paths of each side that end in one suffix. */
struct suffix_users {
	const char *paths[2];
	unsigned int counts[2];
};

/* Returns `suffix` without its first component, or NULL after the last. */
static const char *get_next_suffix(const char *suffix)
{
	const char *slash = strchr(suffix, '/');

	return slash ? slash + 1 : NULL;
}

static void index_suffixes(GHashTable *index, GHashTable *const paths[2], int side)
{
	GHashTableIter iterator;
	void *path;

	g_hash_table_iter_init(&iterator, paths[side]);
	while (g_hash_table_iter_next(&iterator, &path, NULL)) {
		if (g_hash_table_contains(paths[!side], path))
			continue;
		for (const char *suffix = path; suffix; suffix = get_next_suffix(suffix)) {
			struct suffix_users *users = g_hash_table_lookup(index, suffix);

			if (!users) {
				users = g_new0(struct suffix_users, 1);
				g_hash_table_insert(index, (char *)suffix, users);
			}
			users->paths[side] = path;
			users->counts[side]++;
		}
	}
}

GHashTable *source_aliases_build(GHashTable *const paths[2])
{
	g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	GHashTable *aliases = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTableIter iterator;
	void *value;

	index_suffixes(index, paths, 0);
	index_suffixes(index, paths, 1);
	g_hash_table_iter_init(&iterator, index);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		const struct suffix_users *users = value;

		if (users->counts[0] == 1 && users->counts[1] == 1)
			g_hash_table_insert(aliases, (char *)users->paths[1],
					    (char *)users->paths[0]);
	}
	return aliases;
}
