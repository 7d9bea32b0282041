/*
 * The loaded segments of a view, evicted in order of last use. A join that proceeds in time order
 * needs only a few at once. For any other join the capacity grows, so that reloading takes at most
 * a logarithmic number of passes over the view.
 */
#pragma once

#include "sql/view_table/row_segment.h"

struct segment_cache {
	struct segment_slot *slots;
	GQueue recent_slots; /* the loaded slots, most recently used first */
	size_t size;	     /* in bytes, as are the following */
	size_t capacity;
	size_t reloaded_size; /* since `capacity` last changed */
	size_t distinct_size; /* of all segments that were ever loaded */
};

void segment_cache_init(struct segment_cache *cache, size_t slot_count);
void segment_cache_deinit(struct segment_cache *cache);

/* Returns NULL if the segment is not loaded. */
const struct row_segment *segment_cache_find(struct segment_cache *cache, size_t index);

/* Takes ownership of `segment`, and may destroy any other. */
void segment_cache_insert(struct segment_cache *cache, size_t index, struct row_segment *segment);
