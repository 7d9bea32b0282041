/*
 * A trace's names, frames and stacks, read from the database on demand. Names are interned per
 * trace, so they can be compared and hashed as pointers.
 */
#pragma once

#include "model/frame.h"
#include "store/read/trace.h"

/* The root frame that reports show for a truncated stack. */
#define TRUNCATED_ROOT_NAME "[cut stack]"

struct stack_table;

struct stack_table *stack_table_create(const struct trace *trace, GError **error);
void stack_table_destroy(struct stack_table *table);

typedef struct stack_table StackTable;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackTable, stack_table_destroy)

/*
 * Returns NULL if `id` is outside the trace, as 0 is. The string is valid until `table` is
 * destroyed.
 */
const char *stack_table_get_name(struct stack_table *table, int64_t id);

/* Returns a zeroed frame if `id` is outside the trace. It is valid until `table` is destroyed. */
const struct frame *stack_table_get_frame(struct stack_table *table, int64_t id);

/*
 * Returns NULL if `id` is outside the trace. The stack's frames are ids for
 * stack_table_get_frame(). Stacks are not cached: the result is valid until the next call. Lookups
 * in id order are fastest.
 */
const struct stack *stack_table_get_stack(struct stack_table *table, int64_t id);

/* Prefetches stacks on another thread. Call once, before `expected_count` lookups in id order. */
void stack_table_read_ahead(struct stack_table *table, uint64_t expected_count);

/* A stack recorded without user frames is not truncated: its root is the kernel entry. */
bool stack_table_is_truncated(struct stack_table *table, const struct stack *stack);

/* Finalizes the statements. They are prepared again on demand. */
void stack_table_release_statements(struct stack_table *table);

/* Reports any error that occurred in a lookup. */
bool stack_table_finish(struct stack_table *table, GError **error);
