#include "sql/view_table/segment_cache.h"

#define INITIAL_CAPACITY (32 << 20)

struct segment_slot {
	GList link; /* in recent_slots; its data is the segment, or NULL if that is not loaded */
	bool was_loaded;
};

void segment_cache_init(struct segment_cache *cache, size_t slot_count)
{
	*cache = (struct segment_cache){
		.slots = g_new0(struct segment_slot, slot_count),
		.capacity = INITIAL_CAPACITY,
	};
}

static void evict_oldest(struct segment_cache *cache)
{
	GList *link = g_queue_pop_tail_link(&cache->recent_slots);

	cache->size -= row_segment_get_size(link->data);
	row_segment_destroy(g_steal_pointer(&link->data));
}

void segment_cache_deinit(struct segment_cache *cache)
{
	while (cache->recent_slots.length)
		evict_oldest(cache);
	g_free(cache->slots);
}

const struct row_segment *segment_cache_find(struct segment_cache *cache, size_t index)
{
	GList *link = &cache->slots[index].link;

	if (link->data && link != cache->recent_slots.head) {
		g_queue_unlink(&cache->recent_slots, link);
		g_queue_push_head_link(&cache->recent_slots, link);
	}
	return link->data;
}

void segment_cache_insert(struct segment_cache *cache, size_t index, struct row_segment *segment)
{
	struct segment_slot *slot = &cache->slots[index];
	const size_t size = row_segment_get_size(segment);

	if (slot->was_loaded)
		cache->reloaded_size += size;
	else
		cache->distinct_size += size;
	if (cache->reloaded_size > cache->distinct_size / 2) {
		cache->capacity *= 2;
		cache->reloaded_size = 0;
	}
	cache->size += size;
	while (cache->size > cache->capacity && cache->recent_slots.length)
		evict_oldest(cache);
	slot->link.data = segment;
	slot->was_loaded = true;
	g_queue_push_head_link(&cache->recent_slots, &slot->link);
}
