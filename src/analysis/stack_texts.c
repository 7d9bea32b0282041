#include "analysis/stack_texts.h"

bool stack_texts_init(struct stack_texts *texts, const struct trace *trace, GError **error)
{
	*texts = (struct stack_texts){ .view = stack_view_create(trace, error),
				       .strings = g_string_chunk_new(1 << 16) };
	return texts->view;
}

void stack_texts_deinit(struct stack_texts *texts)
{
	g_clear_pointer(&texts->view, stack_view_destroy);
	g_clear_pointer(&texts->strings, g_string_chunk_free);
	idmap_deinit(&texts->by_id);
}

/* Leaf first, since table output truncates the end of a long value. */
const char *stack_texts_get(struct stack_texts *texts, int64_t stack_id)
{
	const char *cached = idmap_get_pointer(&texts->by_id, stack_id);

	if (cached || !stack_id)
		return cached;

	const struct display_stack *stack = stack_view_get_stack(texts->view, stack_id, 0);
	g_autoptr(GString) text = g_string_new(NULL);

	for (uint32_t i = texts->omits_overhead ? stack->self_depth : 0; i < stack->depth; i++)
		g_string_append(g_string_append(text, text->len ? " <- " : ""),
				stack->frames[i]->name);
	cached = g_string_chunk_insert_const(texts->strings, text->str);
	idmap_put_pointer(&texts->by_id, stack_id, cached);
	return cached;
}

bool stack_texts_finish(struct stack_texts *texts, GError **error)
{
	return stack_view_finish(texts->view, error);
}
