/* The views that select directly from the _rows_N tables. */
#pragma once

#include "store/views/view_set.h"

/* Adds events, samples, calls, switches, losses, branches and faults. */
void row_views_add_builtin(struct view_set *set);

/*
 * Adds each tracepoint's views, avoiding the lower-case names in `used_names`. Sets the `view`
 * member of each layout.
 */
void row_views_add_tracepoints(struct view_set *set, GHashTable *used_names);
