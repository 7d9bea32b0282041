/*
 * A set of disjoint address ranges in which a new range replaces those that it overlaps. Copies
 * share their nodes, so a copy is O(1); other operations are O(log n). A zeroed struct is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct map {
	uint64_t start;
	uint64_t end;
	uint64_t base; /* the address of the object's offset 0; unchanged by trimming */
	void *object;
	uint64_t start_ts;
	uint32_t owner;
	bool executable;
	uint8_t protection;    /* as in struct map_record */
	bool offset_in_image;  /* offsets are relative to the object's first map, not its file */
	bool is_remapped_text; /* an anonymous copy of the code of address_space.program_text */
};

struct map_tree {
	struct map_node *root;
};

typedef void map_visitor(const struct map *map, void *data);

struct map_tree map_tree_copy(const struct map_tree *maps);
void map_tree_deinit(struct map_tree *maps);

/* Inserts a non-empty map, and calls `replaced` for each range that it overwrites. */
void map_tree_insert(struct map_tree *maps, const struct map *map, map_visitor *replaced,
		     void *data);

/* The map that contains `address`, or NULL. The result is valid until the set changes. */
const struct map *map_tree_find(const struct map_tree *maps, uint64_t address);

/* The map that contains `address`, or else the next higher map, or NULL. */
const struct map *map_tree_find_at_or_above(const struct map_tree *maps, uint64_t address);

/* Visits in address order the maps whose owner is >= `owner`, and skips other subtrees. */
void map_tree_visit_owned(const struct map_tree *maps, uint32_t owner, map_visitor *visit,
			  void *data);
