/*
 * A hash map from 64-bit keys to nonzero 64-bit values, for per-event lookups, where GHashTable's
 * indirect calls are too slow. It uses open addressing with a maximum load factor of 3/4. Entries
 * are never removed. A zeroed struct is an empty map.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct idmap_slot {
	uint64_t key;
	uint64_t value; /* 0 in a free slot */
};

struct idmap {
	struct idmap_slot *slots;
	size_t capacity; /* a power of two, or 0 */
	size_t count;
};

void idmap_deinit(struct idmap *map);

void idmap_put(struct idmap *map, uint64_t key, uint64_t value);

/* Returns the slot that holds `key`, or the free slot for it. `capacity` must be nonzero. */
static inline struct idmap_slot *idmap_probe(const struct idmap *map, uint64_t key)
{
	const size_t mask = map->capacity - 1;
	size_t i = (size_t)(((key ^ key >> 29) * 0x9e3779b97f4a7c15U) >> 32) & mask;

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & mask;
	return &map->slots[i];
}

/* Returns the value for `key`, or 0 if there is none. */
static inline uint64_t idmap_get(const struct idmap *map, uint64_t key)
{
	return map->capacity ? idmap_probe(map, key)->value : 0;
}

static inline void *idmap_get_pointer(const struct idmap *map, uint64_t key)
{
	return (void *)(uintptr_t)idmap_get(map, key);
}

static inline void idmap_put_pointer(struct idmap *map, uint64_t key, const void *pointer)
{
	idmap_put(map, key, (uintptr_t)pointer);
}
