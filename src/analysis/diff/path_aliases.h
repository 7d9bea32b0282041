/*
 * One binary can have two paths: the tools name it differently, or a new build is in another
 * directory. So a path of B that A lacks is an alias of A's path with the same base name.
 */
#pragma once

#include "analysis/diff/binary_renames.h"

struct path_aliases {
	const struct binary_renames *renames;
	GHashTable *paths; /* A's, borrowed */
	GHashTable *by_name;
};

void path_aliases_init(struct path_aliases *aliases, const struct binary_renames *renames);
void path_aliases_deinit(struct path_aliases *aliases);

/* Returns the canonical form of `path`, which may be NULL. Resolve all of side 0 before side 1. */
const char *path_aliases_resolve(struct path_aliases *aliases, int side, const char *path);
