#include "sql/stack_cache.h"

#define MAX_CACHED_BYTES (64 << 20)
#define ENTRY_OVERHEAD_BYTES 64

struct stack_cache {
	struct stack_table *table;
	GHashTable *by_id;
	size_t bytes;
};

struct stack_cache *stack_cache_create(const struct trace *trace, GError **error)
{
	struct stack_table *table = stack_table_create(trace, error);

	if (!table)
		return NULL;

	struct stack_cache *cache = g_rc_box_new0(struct stack_cache);

	stack_table_release_statements(table);
	cache->table = table;
	cache->by_id = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release);
	return cache;
}

static void stack_cache_clear(void *data)
{
	struct stack_cache *cache = data;

	g_hash_table_unref(cache->by_id);
	stack_table_destroy(cache->table);
}

void stack_cache_release(void *cache)
{
	g_rc_box_release_full(cache, stack_cache_clear);
}

static struct cached_stack *insert_stack(struct stack_cache *cache, int64_t id,
					 const struct stack *stack)
{
	const size_t size = sizeof(struct cached_stack) + stack->depth * sizeof(void *);
	struct cached_stack *cached = g_rc_box_alloc(size);

	*cached = (struct cached_stack){ stack->depth, stack->trusted,
					 stack_table_is_truncated(cache->table, stack) };
	for (uint32_t i = 0; i < stack->depth; i++)
		cached->frames[i] = stack_table_get_frame(cache->table, stack->frames[i]);
	if (cache->bytes > MAX_CACHED_BYTES) {
		g_hash_table_remove_all(cache->by_id);
		cache->bytes = 0;
	}
	cache->bytes += size + ENTRY_OVERHEAD_BYTES;
	g_hash_table_insert(cache->by_id, GSIZE_TO_POINTER(id), cached);
	return cached;
}

struct cached_stack *stack_cache_get(struct stack_cache *cache, int64_t id, GError **error)
{
	struct cached_stack *cached = g_hash_table_lookup(cache->by_id, GSIZE_TO_POINTER(id));

	if (cached)
		return cached;

	const struct stack *stack = stack_table_get_stack(cache->table, id);

	cached = stack ? insert_stack(cache, id, stack) : NULL;
	stack_table_release_statements(cache->table);
	if (stack_table_finish(cache->table, error))
		return cached;
	g_hash_table_remove(cache->by_id, GSIZE_TO_POINTER(id));
	return NULL;
}
