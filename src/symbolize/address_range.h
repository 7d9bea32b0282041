/* Searches a GArray whose elements each begin with a struct address_range. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct address_range {
	uint64_t start;
	uint64_t end;
};

static inline bool address_range_contains(const struct address_range *range, uint64_t address)
{
	return range->start <= address && address < range->end;
}

/* Sorts by start address. The sort is stable. */
void address_ranges_sort(GArray *ranges);

/* Returns the number of sorted `ranges` that start at or below `address`. */
size_t address_ranges_upper_bound(GArray *ranges, uint64_t address);

/* The last range that contains `address`, or NULL. Supports only shallow nesting. */
void *address_ranges_find(GArray *ranges, uint64_t address);
