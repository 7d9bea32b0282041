/*
 * The time index of all traces, which maps a range of timestamps to ranges of event ids. It does
 * not assume that timestamps increase with ids, but is selective only where they do.
 */
#pragma once

#include "store/db.h"
#include "store/schema/id_space.h"

/* Stands for a NULL timestamp, which sorts first. */
#define NULL_TIMESTAMP INT64_MIN

/* Both bounds are inclusive. */
struct time_range {
	int64_t first;
	int64_t last;
};

struct time_index;

/* With `all_untimed`, any id may lack a timestamp, not only those of samples recorded without. */
struct time_index *time_index_load(sqlite3 *db, bool all_untimed, GError **error);
void time_index_destroy(struct time_index *index);

/* Returns ascending, disjoint struct id_range that contain every row with a timestamp in `times`.
 */
GArray *time_index_find_ids(const struct time_index *index, struct time_range times);

/*
 * Divides all timestamps into ranges with a bounded number of rows, and returns the int64_t start
 * of each. The first starts at NULL_TIMESTAMP. The ranges at both ends are small, for queries that
 * read only the first or last rows.
 */
GArray *time_index_partition(const struct time_index *index);

/* Returns the index of the range of `starts` that contains `ts`. */
size_t time_partition_find(const GArray *starts, int64_t ts);
