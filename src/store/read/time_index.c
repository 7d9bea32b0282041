#include "store/read/time_index.h"

#define MAX_BLOCKS_PER_RANGE 32

/* A partition is abandoned if reading all of its ranges would read each block more often. */
#define MAX_READS_PER_BLOCK 4

static const char untimed_ranges_sql[] = {
#include "store/read/untimed_ranges.sql.inc"
};

/* A row of _times. */
struct time_block {
	struct id_range ids;
	struct time_range times; /* empty if no row has a timestamp */
	bool untimed;		 /* a row may lack a timestamp */
};

struct time_index {
	GArray *blocks; /* of struct time_block, in order of id */
};

static struct time_block *get_block(const struct time_index *index, size_t i)
{
	return &g_array_index(index->blocks, struct time_block, i);
}

static bool load_blocks(struct time_index *index, sqlite3 *db, bool untimed, GError **error)
{
	g_autoptr(sqlite3_stmt) rows = db_prepare(
		db, "SELECT id, min_ts, max_ts FROM main._times ORDER BY id", DB_NO_VALUES, error);
	int64_t previous_id = 0;

	if (!rows)
		return false;
	while (db_step(rows)) {
		const struct time_block block = {
			.ids = { .first = previous_id + 1, .last = db_get_integer(rows, 0) },
			.times = { .first = db_get_integer(rows, 1),
				   .last = db_get_integer(rows, 2) },
			.untimed = untimed,
		};

		g_array_append_val(index->blocks, block);
		previous_id = MIN(block.ids.last, INT64_MAX - 1);
	}
	return db_finish(rows, error);
}

static bool mark_untimed_blocks(struct time_index *index, sqlite3 *db, GError **error)
{
	g_autoptr(sqlite3_stmt) rows = db_prepare(db, untimed_ranges_sql, DB_NO_VALUES, error);
	size_t i = 0;

	if (!rows)
		return false;
	while (db_step(rows)) {
		const struct id_range ids = { .first = db_get_integer(rows, 0),
					      .last = db_get_integer(rows, 1) };

		for (; i < index->blocks->len && get_block(index, i)->ids.last <= ids.last; i++)
			get_block(index, i)->untimed |= get_block(index, i)->ids.last >= ids.first;
	}
	return db_finish(rows, error);
}

struct time_index *time_index_load(sqlite3 *db, bool all_untimed, GError **error)
{
	struct time_index *index = g_new(struct time_index, 1);

	index->blocks = g_array_new(false, false, sizeof(struct time_block));

	bool loaded = load_blocks(index, db, all_untimed, error);

	if (loaded)
		loaded = mark_untimed_blocks(index, db, error);
	if (!loaded)
		g_clear_pointer(&index, time_index_destroy);
	return index;
}

void time_index_destroy(struct time_index *index)
{
	g_array_unref(index->blocks);
	g_free(index);
}

static bool block_overlaps(const struct time_block *block, struct time_range times)
{
	if (block->untimed && times.first == NULL_TIMESTAMP)
		return true;
	return block->times.first <= times.last && block->times.last >= times.first;
}

GArray *time_index_find_ids(const struct time_index *index, struct time_range times)
{
	GArray *ranges = g_array_new(false, false, sizeof(struct id_range));
	bool previous_overlaps = false;

	for (size_t i = 0; i < index->blocks->len; i++) {
		const struct time_block *block = get_block(index, i);
		const bool overlaps = block_overlaps(block, times);

		if (overlaps && previous_overlaps)
			g_array_index(ranges, struct id_range, ranges->len - 1).last =
				block->ids.last;
		else if (overlaps)
			g_array_append_val(ranges, block->ids);
		previous_overlaps = overlaps;
	}
	return ranges;
}

size_t time_partition_find(const GArray *starts, int64_t ts)
{
	size_t low = 0, high = starts->len;

	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		if (g_array_index(starts, int64_t, middle) <= ts)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static int compare_timestamps(const void *a, const void *b)
{
	const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;

	return (x > y) - (x < y);
}

static GArray *sort_block_starts(const struct time_index *index)
{
	GArray *starts = g_array_sized_new(false, false, sizeof(int64_t), index->blocks->len);

	for (size_t i = 0; i < index->blocks->len; i++)
		g_array_append_val(starts, get_block(index, i)->times.first);
	g_array_sort(starts, compare_timestamps);
	return starts;
}

static size_t count_block_reads(const struct time_index *index, const GArray *starts)
{
	size_t read_count = 0;

	for (size_t i = 0; i < index->blocks->len; i++) {
		const struct time_range times = get_block(index, i)->times;

		if (times.first <= times.last)
			read_count += time_partition_find(starts, times.last) -
				      time_partition_find(starts, times.first) + 1;
	}
	return read_count;
}

GArray *time_index_partition(const struct time_index *index)
{
	g_autoptr(GArray) block_starts = sort_block_starts(index);
	const size_t block_count = block_starts->len;
	GArray *starts = g_array_new(false, false, sizeof(int64_t));
	int64_t start = NULL_TIMESTAMP;

	g_array_append_val(starts, start);
	for (size_t i = 0; i < block_count;) {
		const size_t distance_to_end = MIN(i, (block_count - i) / 2);

		if (g_array_index(block_starts, int64_t, i) > start) {
			start = g_array_index(block_starts, int64_t, i);
			g_array_append_val(starts, start);
		}
		i += CLAMP(distance_to_end, 1, MAX_BLOCKS_PER_RANGE);
	}
	if (count_block_reads(index, starts) > MAX_READS_PER_BLOCK * block_count)
		g_array_set_size(starts, 1);
	return starts;
}
