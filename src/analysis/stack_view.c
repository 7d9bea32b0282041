#include "analysis/stack_view.h"

#include "base/dense_array.h"
#include "base/digest_table.h"
#include "base/idmap.h"
#include "symbolize/dwarf/dwarf_index.h"
#include "symbolize/kernel/kernel_symbol_class.h"

/* Slots before a stack's frames, for a sampled function and the functions inlined in it. */
#define LEAF_SLOTS (MAX_INLINE_DEPTH + 1)

struct stack_view {
	struct stack_table *table;
	struct idmap frame_by_id, label_by_name, frame_by_name_id;
	struct digest_table functions;
	int64_t first_frame;
	struct dense_array by_offset; /* cache of frame_by_id, indexed by id minus first_frame */
	GPtrArray *frames;	      /* owns all frames */
	GStringChunk *names;
	GPtrArray *frame_slots;
	struct display_stack stack;
	const struct display_frame *truncated_root;
	bool traced; /* stacks were taken from within the tracer, not by an interrupt */
	bool sleeps;
};

struct stack_view *stack_view_create(const struct trace *trace, GError **error)
{
	g_autoptr(StackView) view = g_new0(struct stack_view, 1);

	view->frames = g_ptr_array_new_with_free_func(g_free);
	view->names = g_string_chunk_new(1 << 12);
	view->frame_slots = g_ptr_array_new();
	view->first_frame = trace->ranges[SPACE_FRAMES].first;
	view->traced = trace_has_feature(trace, TRACE_STACK_RECORDS);
	view->truncated_root = stack_view_get_label(view, TRUNCATED_ROOT_NAME);
	view->table = stack_table_create(trace, error);
	return view->table ? g_steal_pointer(&view) : NULL;
}

void stack_view_destroy(struct stack_view *view)
{
	if (!view)
		return;
	stack_table_destroy(view->table);
	idmap_deinit(&view->frame_by_id);
	idmap_deinit(&view->label_by_name);
	idmap_deinit(&view->frame_by_name_id);
	digest_table_deinit(&view->functions);
	dense_array_deinit(&view->by_offset);
	g_ptr_array_unref(view->frames);
	g_ptr_array_unref(view->frame_slots);
	g_string_chunk_free(view->names);
	g_free(view);
}

static bool is_overhead_frame(const struct stack_view *view, const struct frame *frame)
{
	unsigned int class_mask = view->traced ? KSYM_TRACER : 0;

	if (view->sleeps)
		class_mask = KSYM_TRACER | KSYM_SCHEDULER;
	return frame->context == CONTEXT_KERNEL &&
	       kernel_symbol_has_class(frame->symbol, class_mask);
}

void stack_view_expect_sleeps(struct stack_view *view)
{
	view->sleeps = true;
}

void stack_view_expect_stacks(struct stack_view *view, uint64_t count)
{
	stack_table_read_ahead(view->table, count);
}

void stack_view_expect_calls(struct stack_view *view)
{
	view->traced = false;
}

static struct display_frame *add_frame(struct stack_view *view, struct frame frame,
				       const char *name)
{
	const uintptr_t key[] = { (uintptr_t)name, (uintptr_t)frame.dso, frame.context };
	uint32_t *function =
		digest_table_find_or_insert(&view->functions, digest_compute(key, sizeof(key), 0));
	struct display_frame *display = g_new(struct display_frame, 1);

	if (!*function)
		*function = view->functions.count;
	*display = (struct display_frame){
		.frame = frame,
		.name = name,
		.function = *function,
		.index = view->frames->len,
		.is_overhead = is_overhead_frame(view, &frame),
	};
	g_ptr_array_add(view->frames, display);
	return display;
}

static const struct display_frame *find_frame(struct stack_view *view, int64_t frame_id)
{
	const struct display_frame *display = idmap_get_pointer(&view->frame_by_id, frame_id);

	if (display)
		return display;

	const struct frame *frame = stack_table_get_frame(view->table, frame_id);
	g_autofree char *placeholder = frame->symbol ? NULL : frame_format_placeholder(frame);

	display = add_frame(view, *frame,
			    placeholder ? g_string_chunk_insert_const(view->names, placeholder)
					: frame->symbol);
	idmap_put_pointer(&view->frame_by_id, frame_id, display);
	return display;
}

static inline const struct display_frame *get_cached_frame(struct stack_view *view,
							   int64_t frame_id)
{
	const uint64_t offset = (uint64_t)frame_id - view->first_frame;

	if (offset >= DENSE_ARRAY_MAX_LENGTH)
		return find_frame(view, frame_id);

	const struct display_frame **slot =
		dense_array_get(&view->by_offset, const struct display_frame *, offset);

	return *slot = *slot ?: find_frame(view, frame_id);
}

const struct display_frame *stack_view_get_frame(struct stack_view *view, int64_t frame_id)
{
	return get_cached_frame(view, frame_id);
}

const struct display_frame *stack_view_get_label(struct stack_view *view, const char *text)
{
	const char *name = g_string_chunk_insert_const(view->names, text);
	struct display_frame *label = idmap_get_pointer(&view->label_by_name, (uintptr_t)name);

	if (!label) {
		label = add_frame(view, (struct frame){ 0 }, name);
		label->synthetic = true;
		idmap_put_pointer(&view->label_by_name, (uintptr_t)name, label);
	}
	return label;
}

const GPtrArray *stack_view_get_frames(const struct stack_view *view)
{
	return view->frames;
}

static uint32_t find_self_depth(const struct display_frame *const *frames, uint32_t depth)
{
	uint32_t i = 0;
	while (i + 1 < depth && (frames[i]->frame.inlined || frames[i]->is_overhead))
		i++;
	return i;
}

const struct display_stack *stack_view_convert_stack(struct stack_view *view,
						     const struct stack *stack, bool truncated)
{
	const uint32_t count = MAX(stack->trusted, MIN(stack->depth, 1));

	if (view->frame_slots->len < LEAF_SLOTS + count + 1)
		g_ptr_array_set_size(view->frame_slots, LEAF_SLOTS + (int)count + 1);

	const struct display_frame **frames =
		(const struct display_frame **)view->frame_slots->pdata + LEAF_SLOTS;

	for (uint32_t i = 0; i < count; i++)
		frames[i] = get_cached_frame(view, stack->frames[i]);
	frames[count] = view->truncated_root;
	view->stack = (struct display_stack){
		.frames = frames,
		.depth = count + truncated,
		.self_depth = find_self_depth(frames, count),
		.ending = stack->ending,
		.needed_bytes = stack->needed_bytes,
		.recorded = count > 0,
		.truncated = truncated,
	};
	return &view->stack;
}

static const struct stack no_stack;

static void prepend_frame(struct stack_view *view, const struct display_frame *frame)
{
	const struct display_frame **slots =
		(const struct display_frame **)view->frame_slots->pdata;

	view->stack.frames--;
	view->stack.depth++;
	slots[view->stack.frames - slots] = frame;
}

/* The frames of one address have consecutive ids, with the inlined ones before `frame_id`. */
static void prepend_sampled_frames(struct stack_view *view, int64_t frame_id)
{
	uint32_t inlined_count = 0;

	prepend_frame(view, get_cached_frame(view, frame_id));
	for (int64_t id = frame_id; id > view->first_frame && inlined_count < MAX_INLINE_DEPTH;
	     id--) {
		if (!stack_table_get_frame(view->table, id - 1)->inlined)
			break;
		prepend_frame(view, get_cached_frame(view, id - 1));
		inlined_count++;
	}
	view->stack.self_depth = inlined_count;
}

const struct display_stack *stack_view_get_stack(struct stack_view *view, int64_t stack_id,
						 int64_t frame_id)
{
	const struct stack *stored = stack_table_get_stack(view->table, stack_id) ?: &no_stack;
	const struct display_frame *sampled = stack_view_get_frame(view, frame_id);
	const struct display_stack *stack = stack_view_convert_stack(
		view, stored, stack_table_is_truncated(view->table, stored));

	if (stack->recorded) {
		const struct display_frame *self_frame = stack->frames[stack->self_depth];

		if (!frame_id || self_frame == sampled)
			return stack;
		/* A precise sample's address replaces the stack's, which is subject to skid. */
		if (self_frame->function == sampled->function) {
			view->stack.frames += stack->self_depth + 1;
			view->stack.depth -= stack->self_depth + 1;
		}
	}
	prepend_sampled_frames(view, frame_id);
	return stack;
}

const struct display_stack *stack_view_get_fault_stack(struct stack_view *view, int64_t stack_id,
						       int64_t fault_frame_id)
{
	const struct display_frame *fault_frame = get_cached_frame(view, fault_frame_id);
	const struct display_stack *stack =
		stack_view_get_stack(view, stack_id, stack_id ? 0 : fault_frame_id);

	for (uint32_t i = 0; fault_frame_id && i < stack->depth; i++) {
		if (stack->frames[i]->function == fault_frame->function &&
		    !stack->frames[i]->frame.inlined) {
			view->stack.self_depth = i;
			break;
		}
	}
	return stack;
}

const struct display_stack *stack_view_get_function_stack(struct stack_view *view, int64_t name_id)
{
	const struct display_frame *leaf = idmap_get_pointer(&view->frame_by_name_id, name_id);

	if (!leaf) {
		const char *name = stack_table_get_name(view->table, name_id);

		leaf = name ? add_frame(view,
					(struct frame){ .context = CONTEXT_KERNEL, .symbol = name },
					name)
			    : stack_view_get_frame(view, 0);
		idmap_put_pointer(&view->frame_by_name_id, name_id, leaf);
	}
	stack_view_convert_stack(view, &no_stack, false);
	prepend_frame(view, leaf);
	return &view->stack;
}

bool stack_view_finish(struct stack_view *view, GError **error)
{
	return stack_table_finish(view->table, error);
}
