#include "import/stacks/stitcher.h"

/* A frame of a thread: a location and a stack pointer. Node and activation numbers are 1-based. */
struct stitch_node {
	struct interned_location *location;
	uint32_t caller;
	uint32_t activation;
	bool ambiguous;
	bool outermost;
};

/*
 * A function at one stack address of a thread. If any location in it was observed there with
 * another caller, then every location in it may have had that caller between samples.
 */
struct activation {
	uint32_t caller;
	bool ambiguous;
};

void stitcher_init(struct stitcher *stitcher)
{
	*stitcher = (struct stitcher){
		.nodes = g_array_new(FALSE, TRUE, sizeof(struct stitch_node)),
		.activations = g_array_new(FALSE, TRUE, sizeof(struct activation)),
	};
}

void stitcher_deinit(struct stitcher *stitcher)
{
	digest_table_deinit(&stitcher->node_index);
	digest_table_deinit(&stitcher->activation_index);
	g_array_unref(stitcher->nodes);
	g_array_unref(stitcher->activations);
}

static struct stitch_node *get_node(const struct stitcher *stitcher, uint32_t number)
{
	return &g_array_index(stitcher->nodes, struct stitch_node, number - 1);
}

static struct activation *get_activation(const struct stitcher *stitcher, uint32_t number)
{
	return &g_array_index(stitcher->activations, struct activation, number - 1);
}

/* Returns the item's number, and appends a zeroed item if it is new. */
static uint32_t intern_item(struct digest_table *index, GArray *items, uint32_t thread,
			    const void *code, uint64_t sp)
{
	const uint64_t key[] = { thread, (uintptr_t)code, sp };
	uint32_t *number = digest_table_find_or_insert(index, digest_compute(key, sizeof(key), 0));

	if (!*number)
		*number = g_array_set_size(items, items->len + 1)->len;
	return *number;
}

static void link_caller(struct stitcher *stitcher, uint32_t thread, struct stitch_node *node,
			uint32_t caller, uint64_t caller_sp)
{
	const struct interned_location *location = node->location;

	if (node->caller == caller)
		return;
	/* A signal can interrupt any instruction, so a signal frame's caller is ambiguous. */
	node->ambiguous |=
		node->caller || !get_node(stitcher, caller)->location->code.is_return_address;
	node->caller = caller;
	node->activation = intern_item(
		&stitcher->activation_index, stitcher->activations, thread,
		location->code.symbol ? (const void *)location->code.symbol : location, caller_sp);

	struct activation *activation = get_activation(stitcher, node->activation);

	activation->ambiguous |= activation->caller && activation->caller != caller;
	activation->caller = caller;
}

uint32_t stitcher_add_stack(struct stitcher *stitcher, uint32_t thread,
			    const struct callchain_cursor *cursor)
{
	uint32_t callee = 0;

	for (uint32_t i = cursor->user_start; i < cursor->count; i++) {
		const struct callchain_entry *entry = &cursor->entries[i];
		const uint32_t number = intern_item(&stitcher->node_index, stitcher->nodes, thread,
						    entry->location, entry->sp);

		get_node(stitcher, number)->location = entry->location;
		if (callee)
			link_caller(stitcher, thread, get_node(stitcher, callee), number,
				    entry->sp);
		callee = number;
	}
	if (callee)
		get_node(stitcher, callee)->outermost |= cursor->ending == ENDING_COMPLETE;
	return callee;
}

bool stitcher_find_callers(const struct stitcher *stitcher, uint32_t frame,
			   struct callchain_cursor *cursor)
{
	const struct stitch_node *node = get_node(stitcher, frame);

	cursor->count = 0;
	while (node->caller && !node->ambiguous &&
	       !get_activation(stitcher, node->activation)->ambiguous &&
	       cursor->count < MAX_CALLCHAIN_DEPTH) {
		node = get_node(stitcher, node->caller);
		callchain_cursor_append(cursor, node->location, 0);
	}
	return cursor->count &&
	       (node->outermost || callchain_cursor_has_root(cursor, 0, cursor->count));
}
