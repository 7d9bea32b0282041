/*
 * Rows in memory, sorted by key hash, timestamp and id. Finding the rows of one key in a time range
 * takes O(log n), and so does finding each interval that ends at or after a given time.
 */
#pragma once

#include "sql/view_table/source_query.h"

/* Which result columns of a source_query a segment is indexed by. */
struct segment_layout {
	int field_count;
	int end_field; /* NO_COLUMN unless intervals are searched by their end */
	size_t key_count;
	int key_fields[MAX_CONSTRAINTS];
};

struct segment_search {
	uint64_t key_hash;
	struct time_range times;
	int64_t min_end; /* ignored without an end_field */
	bool descending;
};

/* The rows that remain to be visited, from `begin` up to but excluding `end`. */
struct row_span {
	size_t begin;
	size_t end;
};

struct row_segment;

/* Reads all rows of `query`, which has been started. */
struct row_segment *row_segment_load(struct source_query *query,
				     const struct segment_layout *layout, GError **error);
void row_segment_destroy(struct row_segment *segment);

size_t row_segment_get_size(const struct row_segment *segment);

struct row_span row_segment_find(const struct row_segment *segment,
				 const struct segment_search *search);

/*
 * Removes the next matching row from `span`, and stores its fields in `values`, which borrow from
 * the segment. Returns false if there is none.
 */
bool row_segment_read_next(const struct row_segment *segment, const struct segment_search *search,
			   struct row_span *span, struct value *values);
