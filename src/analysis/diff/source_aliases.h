/*
 * Pairs the source files of two checkouts. A path that only B has is an alias of the path that only
 * A has and that shares the most trailing components with it, if no other path on either side does.
 */
#pragma once

#include <glib.h>

/* `paths` holds each side's set of paths. Returns a map from B's path to A's; both are borrowed. */
GHashTable *source_aliases_build(GHashTable *const paths[2]);
