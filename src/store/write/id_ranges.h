/* Allocates and records the range of ids that a trace owns in each id space. */
#pragma once

#include "store/schema/id_space.h"

/* Sets each range to the empty one that follows the ids of all present and removed traces. */
bool id_ranges_allocate(sqlite3 *db, struct id_range ranges[SPACE_COUNT], GError **error);

/* Records the trace's ranges in the spaces from `first_space` on. */
bool id_ranges_store(sqlite3 *db, int64_t trace_id, const struct id_range ranges[SPACE_COUNT],
		     enum id_space first_space, GError **error);
