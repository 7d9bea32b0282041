#include "base/heap.h"

#include <glib.h>
#include <stdbool.h>

static bool is_less(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->key < b->key || (a->key == b->key && a->tie < b->tie);
}

static void sift_down(struct heap *heap, struct heap_entry entry)
{
	struct heap_entry *entries = heap->entries;
	size_t index = 0;

	for (size_t child = 1; child < heap->count; child = 2 * index + 1) {
		child += child + 1 < heap->count && is_less(&entries[child + 1], &entries[child]);
		if (!is_less(&entries[child], &entry))
			break;
		entries[index] = entries[child];
		index = child;
	}
	entries[index] = entry;
}

void heap_deinit(struct heap *heap)
{
	g_free(heap->entries);
	*heap = (struct heap){ 0 };
}

void heap_push(struct heap *heap, struct heap_entry entry)
{
	if (heap->count == heap->capacity) {
		heap->capacity = MAX(16, 2 * heap->capacity);
		heap->entries = g_renew(struct heap_entry, heap->entries, heap->capacity);
	}

	size_t index = heap->count++;

	while (index && is_less(&entry, &heap->entries[(index - 1) / 2])) {
		heap->entries[index] = heap->entries[(index - 1) / 2];
		index = (index - 1) / 2;
	}
	heap->entries[index] = entry;
}

void heap_pop(struct heap *heap)
{
	if (--heap->count)
		sift_down(heap, heap->entries[heap->count]);
}

void heap_rekey_top(struct heap *heap, uint64_t key)
{
	const struct heap_entry *top = heap->entries;

	sift_down(heap, (struct heap_entry){ key, top->tie, top->item });
}
