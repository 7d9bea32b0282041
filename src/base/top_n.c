#include "base/top_n.h"

void top_n_deinit(struct top_n *ranking)
{
	for (size_t i = 0; i < ranking->heap.count; i++)
		g_free(ranking->heap.entries[i].item);
	heap_deinit(&ranking->heap);
}

void top_n_insert(struct top_n *ranking, uint64_t key, uint64_t order, const void *item)
{
	struct heap *heap = &ranking->heap;

	if (heap->count && heap->count == ranking->limit && key < heap->entries->key)
		return;
	heap_push(heap, (struct heap_entry){ key, ~order, g_memdup2(item, ranking->item_size) });
	if (heap->count > ranking->limit) {
		g_free(heap->entries->item);
		heap_pop(heap);
	}
}

GPtrArray *top_n_extract_sorted(struct top_n *ranking)
{
	struct heap *heap = &ranking->heap;
	GPtrArray *items = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_set_size(items, (int)heap->count);
	for (; heap->count; heap_pop(heap))
		items->pdata[heap->count - 1] = heap->entries->item;
	return items;
}
