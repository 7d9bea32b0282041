/* Formats stacks as one line each, for use as a grouping key. */
#pragma once

#include "analysis/stack_view.h"
#include "base/idmap.h"

struct stack_texts {
	struct stack_view *view;
	struct idmap by_id;
	GStringChunk *strings;
	bool omits_overhead; /* if set before the first lookup, a text starts at self_depth */
};

bool stack_texts_init(struct stack_texts *texts, const struct trace *trace, GError **error);

/* Safe after a failure and on a zeroed struct. */
void stack_texts_deinit(struct stack_texts *texts);

/* Returns an interned string such as "leaf <- caller <- root", or NULL if `stack_id` is 0. */
const char *stack_texts_get(struct stack_texts *texts, int64_t stack_id);

/* Fails if any lookup did. */
bool stack_texts_finish(struct stack_texts *texts, GError **error);
