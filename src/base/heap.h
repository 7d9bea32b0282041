/*
 * A binary min-heap for merging sorted streams. Entries are ordered by `key`, then by `tie`. Each
 * operation is O(log n). A zeroed struct is an empty heap.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct heap_entry {
	uint64_t key;
	uint64_t tie;
	void *item;
};

struct heap {
	struct heap_entry *entries; /* entries[0] is the minimum */
	size_t count;
	size_t capacity;
};

void heap_deinit(struct heap *heap);
void heap_push(struct heap *heap, struct heap_entry entry);
void heap_pop(struct heap *heap);

/* Changes the key of the minimum entry, after its stream has advanced. */
void heap_rekey_top(struct heap *heap, uint64_t key);
