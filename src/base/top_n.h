/* Keeps copies of the `limit` items with the largest keys. Initialize `limit` and `item_size`. */
#pragma once

#include <glib.h>

#include "base/heap.h"

struct top_n {
	size_t limit;
	size_t item_size;
	struct heap heap; /* the smallest key is at the top */
};

void top_n_deinit(struct top_n *ranking);

/* Among equal keys, the item with the lower `order` ranks higher. */
void top_n_insert(struct top_n *ranking, uint64_t key, uint64_t order, const void *item);

/* Transfers the items to the caller, in descending order. */
GPtrArray *top_n_extract_sorted(struct top_n *ranking);
