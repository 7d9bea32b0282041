#include "base/idmap.h"

#include <glib.h>

void idmap_deinit(struct idmap *map)
{
	g_free(map->slots);
	*map = (struct idmap){ 0 };
}

static void grow_map(struct idmap *map)
{
	const struct idmap old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->slots = g_new0(struct idmap_slot, map->capacity);
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].value)
			*idmap_probe(map, old.slots[i].key) = old.slots[i];
	}
	g_free(old.slots);
}

void idmap_put(struct idmap *map, uint64_t key, uint64_t value)
{
	if (4 * map->count >= 3 * map->capacity)
		grow_map(map);

	struct idmap_slot *slot = idmap_probe(map, key);

	map->count += !slot->value;
	*slot = (struct idmap_slot){ key, value };
}
