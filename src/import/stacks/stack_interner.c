#include "import/stacks/stack_interner.h"

/* Size of the s390x register save area, which is above the stack pointer. */
#define SAVE_AREA_SIZE 160

/* If the stack's map is unknown, a root frame beyond this distance is on another stack. */
#define MAX_STACK_SIZE (8 << 20)

struct truncated_stack {
	uint32_t number;
	uint32_t needed_bytes;
	uint32_t emitted_needed_bytes; /* the needed_bytes that the sink received */

	/* Used only if the stack is deferred for stitching. */
	uint32_t last_node; /* in the stitcher, or 0 */
	enum stack_ending ending;
	uint32_t depth;
	size_t first_frame;
};

/* For one thread and one ENDING_SNAPSHOT_FULL stack, the sample with the lowest sp. */
struct truncation_sample {
	uint32_t number;
	uint32_t thread;
	uint64_t sp;
	uint64_t failed_read_end;
	uint64_t map_end; /* of the map that contains the stack, or 0 */
};

void stack_interner_init(struct stack_interner *stacks, const struct resolver_setup *setup,
			 struct frame_interner *frame_interner)
{
	*stacks = (struct stack_interner){
		.setup = setup,
		.frame_interner = frame_interner,
		.frames = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.stack_tops = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
		.truncated = g_array_new(FALSE, FALSE, sizeof(struct truncated_stack)),
		.deferred_frames = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.samples = g_array_new(FALSE, FALSE, sizeof(struct truncation_sample)),
	};
	stitcher_init(&stacks->stitcher);
}

void stack_interner_deinit(struct stack_interner *stacks)
{
	digest_table_deinit(&stacks->index);
	digest_table_deinit(&stacks->sample_index);
	idmap_deinit(&stacks->threads);
	g_array_unref(stacks->frames);
	g_array_unref(stacks->stack_tops);
	g_array_unref(stacks->truncated);
	g_array_unref(stacks->deferred_frames);
	g_array_unref(stacks->samples);
	stitcher_deinit(&stacks->stitcher);
}

static struct stack stack_from_cursor(struct stack_interner *stacks,
				      const struct callchain_cursor *cursor)
{
	struct stack stack = { .ending = cursor->ending };

	for (uint32_t i = 0; i < cursor->count; i++)
		stack.depth += cursor->entries[i].location->frame_count;

	uint32_t *frames = (uint32_t *)g_array_set_size(stacks->frames, stack.depth)->data;

	stack.frames = frames;
	for (uint32_t i = 0; i < cursor->count; i++) {
		const struct interned_location *location = cursor->entries[i].location;

		for (uint32_t j = 0; j < location->frame_count; j++)
			*frames++ = location->first_frame + j;
		if (i < cursor->trusted)
			stack.trusted += location->frame_count;
	}
	return stack;
}

/* Stacks with equal frames but different `last_node` may stitch differently, so are distinct. */
static uint32_t assign_stack_number(struct stack_interner *stacks, const struct stack *stack,
				    uint32_t last_node, bool *is_new)
{
	const uint64_t seed = (uint64_t)last_node << 32 | stack->trusted << 4 | stack->ending;
	uint32_t *number = digest_table_find_or_insert(
		&stacks->index,
		digest_compute(stack->frames, stack->depth * sizeof(uint32_t), seed));

	*is_new = !*number;
	if (*is_new)
		*number = ++stacks->last_number;
	return *number;
}

static void emit_stack(const struct stack_interner *stacks, uint32_t number,
		       const struct stack *stack)
{
	struct resolver_sink *sink = stacks->setup->sink;

	sink->stack(sink, number, stack);
}

uint32_t stack_interner_add(struct stack_interner *stacks, const struct callchain_cursor *cursor)
{
	if (!cursor->count)
		return 0;

	bool is_new;
	const struct stack stack = stack_from_cursor(stacks, cursor);
	const uint32_t number = assign_stack_number(stacks, &stack, 0, &is_new);

	if (is_new)
		emit_stack(stacks, number, &stack);
	return number;
}

static uint32_t add_truncated_stack(struct stack_interner *stacks,
				    const struct callchain_cursor *cursor, uint32_t last_node,
				    uint32_t needed_bytes)
{
	bool is_new;
	struct stack stack = stack_from_cursor(stacks, cursor);
	const struct truncated_stack truncated = {
		.number = assign_stack_number(stacks, &stack, last_node, &is_new),
		.emitted_needed_bytes = needed_bytes,
		.last_node = last_node,
		.ending = stack.ending,
		.depth = stack.depth,
		.first_frame = stacks->deferred_frames->len,
	};

	if (!is_new)
		return truncated.number;
	g_array_append_val(stacks->truncated, truncated);
	stack.needed_bytes = needed_bytes;
	if (last_node)
		g_array_append_vals(stacks->deferred_frames, stack.frames, stack.depth);
	else
		emit_stack(stacks, truncated.number, &stack);
	return truncated.number;
}

static uint64_t make_thread_key(const struct address_space *space, int32_t tid)
{
	return (uint64_t)space->id << 32 | (uint32_t)tid;
}

static uint32_t add_thread(struct stack_interner *stacks, uint64_t key)
{
	const uint32_t thread =
		g_array_set_size(stacks->stack_tops, stacks->stack_tops->len + 1)->len;

	idmap_put(&stacks->threads, key, thread);
	return thread;
}

void stack_interner_reset_thread(struct stack_interner *stacks, const struct address_space *space,
				 int32_t tid)
{
	if (idmap_get(&stacks->threads, make_thread_key(space, tid)))
		add_thread(stacks, make_thread_key(space, tid));
}

static void add_truncation_sample(struct stack_interner *stacks,
				  const struct truncation_sample *sample)
{
	const uint32_t key[] = { sample->number, sample->thread };
	uint32_t *position = digest_table_find_or_insert(&stacks->sample_index,
							 digest_compute(key, sizeof(key), 0));

	if (!*position)
		*position = g_array_append_vals(stacks->samples, sample, 1)->len;

	struct truncation_sample *deepest =
		&g_array_index(stacks->samples, struct truncation_sample, *position - 1);

	if (sample->sp < deepest->sp)
		*deepest = *sample;
}

/* The root frame is at the top of the thread's complete stacks, or else at the end of the map. */
static uint32_t estimate_needed_bytes(const struct stack_interner *stacks,
				      const struct truncation_sample *sample)
{
	const uint64_t top =
		g_array_index(stacks->stack_tops, uint64_t, sample->thread - 1) + SAVE_AREA_SIZE;
	const uint64_t bound = sample->map_end ? sample->map_end : sample->sp + MAX_STACK_SIZE;
	const uint64_t end = top >= sample->failed_read_end && top <= bound ? top : sample->map_end;

	return end > sample->sp ? (uint32_t)MIN(end - sample->sp + 7, UINT32_MAX) & ~7U : 0;
}

uint32_t stack_interner_add_unwound(struct stack_interner *stacks,
				    const struct callchain_cursor *cursor,
				    const struct address_space *space, int32_t tid)
{
	if (cursor->user_start == cursor->count)
		return stack_interner_add(stacks, cursor);

	const bool stitch = stacks->setup->options->stitch;
	const uint32_t existing =
		(uint32_t)idmap_get(&stacks->threads, make_thread_key(space, tid));
	const uint32_t thread =
		existing ? existing : add_thread(stacks, make_thread_key(space, tid));
	const uint32_t last_node =
		stitch ? stitcher_add_stack(&stacks->stitcher, thread, cursor) : 0;
	uint64_t *top = &g_array_index(stacks->stack_tops, uint64_t, thread - 1);

	if (cursor->ending == ENDING_COMPLETE)
		*top = MAX(*top, cursor->entries[cursor->count - 1].sp);
	if (cursor->ending == ENDING_SNAPSHOT_SHORT && stitch)
		return add_truncated_stack(stacks, cursor, last_node, 0);
	if (cursor->ending != ENDING_SNAPSHOT_FULL)
		return stack_interner_add(stacks, cursor);

	const struct map *map = map_tree_find(&space->maps, cursor->failed_read_end - 1);
	struct truncation_sample sample = { .thread = thread,
					    .sp = cursor->entries[cursor->user_start].sp,
					    .failed_read_end = cursor->failed_read_end,
					    .map_end = map ? map->end : 0 };

	sample.number = add_truncated_stack(stacks, cursor, last_node,
					    estimate_needed_bytes(stacks, &sample));
	add_truncation_sample(stacks, &sample);
	return sample.number;
}

static gint compare_numbers(gconstpointer left, gconstpointer right)
{
	const struct truncated_stack *a = left;
	const struct truncated_stack *b = right;

	return (a->number > b->number) - (a->number < b->number);
}

static void finalize_needed_bytes(struct stack_interner *stacks)
{
	for (size_t i = 0; i < stacks->samples->len; i++) {
		const struct truncation_sample *sample =
			&g_array_index(stacks->samples, struct truncation_sample, i);
		const struct truncated_stack key = { .number = sample->number };
		struct truncated_stack *truncated =
			bsearch(&key, stacks->truncated->data, stacks->truncated->len, sizeof(key),
				compare_numbers);

		truncated->needed_bytes =
			MAX(truncated->needed_bytes, estimate_needed_bytes(stacks, sample));
	}
}

static void emit_deferred_stack(struct stack_interner *stacks,
				const struct truncated_stack *truncated,
				struct callchain_cursor *callers)
{
	GArray *frames = g_array_set_size(stacks->frames, 0);
	struct stack stack = { .ending = truncated->ending,
			       .needed_bytes = truncated->needed_bytes };

	g_array_append_vals(
		frames, &g_array_index(stacks->deferred_frames, uint32_t, truncated->first_frame),
		truncated->depth);
	if (stitcher_find_callers(&stacks->stitcher, truncated->last_node, callers)) {
		stack = (struct stack){ .ending = ENDING_COMPLETE };
		for (uint32_t i = 0; i < callers->count; i++)
			frame_interner_append_inferred(stacks->frame_interner,
						       callers->entries[i].location, frames);
	}
	stack.frames = (const uint32_t *)frames->data;
	stack.depth = stack.trusted = frames->len;
	emit_stack(stacks, truncated->number, &stack);
}

void stack_interner_finish(struct stack_interner *stacks, struct callchain_cursor *scratch)
{
	struct resolver_sink *sink = stacks->setup->sink;

	finalize_needed_bytes(stacks);
	for (size_t i = 0; i < stacks->truncated->len; i++) {
		const struct truncated_stack *truncated =
			&g_array_index(stacks->truncated, struct truncated_stack, i);

		if (truncated->last_node)
			emit_deferred_stack(stacks, truncated, scratch);
		else if (truncated->needed_bytes != truncated->emitted_needed_bytes)
			sink->needed_bytes(sink, truncated->number, truncated->needed_bytes);
	}
}
