/* Caches strings by integer key, and evicts all at a size limit. A zeroed struct is empty. */
#pragma once

#include "base/idmap.h"

#include <glib.h>

struct text_cache {
	struct idmap by_key;
	GStringChunk *texts;
	size_t size;
};

static inline void text_cache_clear(struct text_cache *cache)
{
	idmap_deinit(&cache->by_key);
	g_clear_pointer(&cache->texts, g_string_chunk_free);
	*cache = (struct text_cache){ 0 };
}

static inline const char *text_cache_get(const struct text_cache *cache, uint64_t key)
{
	return idmap_get_pointer(&cache->by_key, key);
}

/* Returns the cached copy of `text`. Each call may invalidate all earlier copies. */
static inline const char *text_cache_put(struct text_cache *cache, uint64_t key, const char *text,
					 size_t limit)
{
	if (cache->size > limit)
		text_cache_clear(cache);
	if (!cache->texts)
		cache->texts = g_string_chunk_new(limit / 256);
	text = g_string_chunk_insert(cache->texts, text);
	idmap_put_pointer(&cache->by_key, key, text);
	cache->size += strlen(text) + sizeof(struct idmap_slot);
	return text;
}
