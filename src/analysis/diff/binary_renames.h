/*
 * Compared builds often have different names, such as app-old and app-new. A binary that only B has
 * is paired with one that only A has if their build ids, or most of their sampled functions, match.
 */
#pragma once

#include "store/read/trace.h"

#define GENERATED_CODE_PATH "/tmp/perf-PID.map"

struct binary_renames {
	GHashTable *paths; /* maps the base name of B's binary to the path of A's */
	GHashTable *comms; /* the same mapping for the comms that an exec of them sets */
};

bool binary_renames_init(struct binary_renames *renames, const struct trace *a,
			 const struct trace *b, GError **error);

/* Safe after a failure and on a zeroed struct. */
void binary_renames_deinit(struct binary_renames *renames);

/* These map a path or comm of `side` to its name in A. `path` and `comm` may be NULL. */
const char *binary_renames_map_path(const struct binary_renames *renames, int side,
				    const char *path);
const char *binary_renames_map_comm(const struct binary_renames *renames, int side,
				    const char *comm);
