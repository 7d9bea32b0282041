/*
 * A zero-filled array that grows to include any requested index. For dense ids it avoids a hash
 * map's second cache miss. A zeroed struct is empty.
 */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* A bound for callers, since ids come from a database that may be corrupt. */
#define DENSE_ARRAY_MAX_LENGTH (1 << 24)

struct dense_array {
	void *items;
	size_t count;
};

static inline void dense_array_deinit(struct dense_array *array)
{
	g_free(array->items);
	*array = (struct dense_array){ 0 };
}

static inline void *dense_array_get_element(struct dense_array *array, size_t index, size_t size)
{
	if (G_UNLIKELY(index >= array->count)) {
		const size_t count = 2 * index + 16;

		array->items = g_realloc_n(array->items, count, size);
		memset((char *)array->items + array->count * size, 0,
		       (count - array->count) * size);
		array->count = count;
	}
	return (char *)array->items + index * size;
}

/* The pointer is valid until a higher index is requested. */
#define dense_array_get(array, type, index)                                                        \
	((type *)dense_array_get_element(array, index, sizeof(type)))
