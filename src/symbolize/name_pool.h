/* Interns the strings of frames, and demangles symbols. */
#pragma once

#include "base/idmap.h"

#include <glib.h>

struct name_pool {
	GStringChunk *strings;
	struct idmap demangled; /* keyed by the mangled symbol's pointer */
};

void name_pool_init(struct name_pool *names);
void name_pool_deinit(struct name_pool *names);

/* Returns a copy that the pool owns. Equal strings give the same pointer. */
const char *name_pool_intern(struct name_pool *names, const char *text);

/*
 * Returns the name as perf shows it: demangled, and without a version.
 * `symbol` must outlive `names`, and may be NULL, which gives NULL.
 */
const char *name_pool_demangle(struct name_pool *names, const char *symbol);
