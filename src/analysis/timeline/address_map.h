/*
 * Counts events by address and time. An address space is sparse, so the rows cover only the
 * accessed pages, in order, and a new band starts at each of the widest holes.
 *
 * Memory is bounded: when there are too many cells, the block size grows from one page.
 */
#pragma once

#include "analysis/timeline/grid.h"

struct address_map;

struct address_map *address_map_create(struct time_axis axis);
void address_map_destroy(struct address_map *map);

typedef struct address_map AddressMap;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressMap, address_map_destroy)

/* `region` is the name of the mapping at `address`, or NULL. It is copied. */
void address_map_add(struct address_map *map, int64_t since_start, uint64_t address,
		     uint16_t series, const char *region);

/* Rows are in descending address order. Sets `row_bytes` to the largest size that a row covers. */
struct grid *address_map_build_grid(const struct address_map *map, uint64_t *row_bytes);
