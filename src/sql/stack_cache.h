/*
 * Caches one trace's stacks for SQL functions. It holds no statement between calls, since that
 * would prevent the host program from closing its connection. Each read therefore prepares
 * statements, which is expensive.
 */
#pragma once

#include "store/read/stack_table.h"

/* Caches and stacks are reference-counted. A stack's frames are valid as long as its cache is. */
struct stack_cache;

struct cached_stack {
	uint32_t depth;
	uint32_t trusted;
	bool truncated;
	const struct frame *frames[]; /* leaf first */
};

struct stack_cache *stack_cache_create(const struct trace *trace, GError **error);
void stack_cache_release(void *cache);

/*
 * Returns NULL without an error if there is no stack `id`. The stack is valid until the next call,
 * unless the caller acquires a reference.
 */
struct cached_stack *stack_cache_get(struct stack_cache *cache, int64_t id, GError **error);
