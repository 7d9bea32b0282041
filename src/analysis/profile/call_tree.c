/*
 * If nearly all stacks differ, the full tree does not fit in memory, although few nodes reach the
 * threshold. So above MAX_UNPRUNED_NODES the build restarts with two passes. The first adds each
 * path's weight to a counter selected by its hash, which gives an upper bound. The second creates
 * only the nodes whose counter reaches the threshold. The result is exact in both cases.
 */
#include "analysis/profile/call_tree.h"

#include <math.h>

#include "analysis/timeline/grid.h"
#include "base/cleanup.h"
#include "base/dense_array.h"
#include "base/idmap.h"
#include "base/text.h"

#define MAX_UNPRUNED_NODES (1 << 17)
#define COUNTER_BITS 20

enum focus_match {
	FOCUS_NOT_CACHED,
	FOCUS_NO,
	FOCUS_YES
};

struct builder {
	struct profile *profile;
	const struct call_tree_options *options;
	uint64_t min_weight;
	GArray *nodes; /* in order of creation; `end` is not set */
	struct idmap node_by_key;
	uint64_t *counters;
	struct dense_array matches; /* an enum focus_match in a byte for each function */
	GPtrArray *path;	    /* frames of the current item, root first */
};

static void builder_deinit(struct builder *builder)
{
	g_array_unref(builder->nodes);
	idmap_deinit(&builder->node_by_key);
	g_free(builder->counters);
	dense_array_deinit(&builder->matches);
	g_ptr_array_unref(builder->path);
}

static bool is_focus(struct builder *builder, const struct display_frame *frame)
{
	const char *focus = builder->options->focus;

	uint8_t *match = dense_array_get(&builder->matches, uint8_t, frame->function);

	if (*match == FOCUS_NOT_CACHED)
		*match = glob_matches(focus, frame->name) ? FOCUS_YES : FOCUS_NO;
	return *match == FOCUS_YES;
}

static void add_label(struct profile *profile, GPtrArray *path, const char *text)
{
	g_ptr_array_add(path, (void *)stack_view_get_label(profile->view, text ?: "[unknown]"));
}

static void add_number_label(struct profile *profile, GPtrArray *path, const char *noun,
			     int32_t number)
{
	char text[32];

	g_snprintf(text, sizeof(text), number == UNKNOWN_ID ? "%s ?" : "%s %d", noun, number);
	add_label(profile, path, text);
}

void call_tree_add_labels(struct profile *profile, const struct profile_group *group,
			  GPtrArray *path)
{
	const unsigned int split = profile->split;

	if (split & SPLIT_CPU)
		add_number_label(profile, path, "cpu", group->cpu);
	if (split & SPLIT_IRQ)
		add_label(profile, path, irq_level_get_name(group->irq));
	if (split & SPLIT_COMM)
		add_label(profile, path, group->comm);
	if (split & SPLIT_PID)
		add_number_label(profile, path, "pid", group->pid);
	if (split & SPLIT_TID)
		add_number_label(profile, path, "tid", group->tid);
}

/* Fills builder->path for item `index`. The path is empty if no frame matches the focus. */
static const struct profile_item *load_path(struct builder *builder, size_t index)
{
	const struct profile_item *item = profile_get_item(builder->profile, index);
	const bool inverted = builder->options->inverted;
	const ptrdiff_t step = inverted ? 1 : -1;
	const struct display_frame *const *frames = item->stack.frames;
	ptrdiff_t frame_index = inverted ? 0 : item->stack.depth - 1;
	uint32_t left = item->stack.depth;

	for (; builder->options->focus && left && !is_focus(builder, frames[frame_index]); left--)
		frame_index += step;
	g_ptr_array_set_size(builder->path, 0);
	if (left)
		call_tree_add_labels(builder->profile, &item->group, builder->path);

	const guint labels = builder->path->len;

	g_ptr_array_set_size(builder->path, (int)(labels + left));
	for (uint32_t i = 0; i < left; i++, frame_index += step)
		builder->path->pdata[labels + i] = (void *)frames[frame_index];
	return item;
}

static uint32_t get_merge_key(const struct display_frame *frame)
{
	return frame->function << 1 | frame->frame.inlined;
}

/* Extends the hash of a path by a frame, and returns that path's counter. */
static uint64_t *get_next_counter(const struct builder *builder, uint64_t *hash,
				  const struct display_frame *frame)
{
	*hash = ((*hash ^ *hash >> 31) + get_merge_key(frame)) * 0x9e3779b97f4a7c15U;
	return &builder->counters[*hash >> (64 - COUNTER_BITS)];
}

/* `focused` is the weight of the stacks that match the focus. */
static void set_threshold(struct builder *builder, uint64_t focused)
{
	const struct call_tree_options *options = builder->options;
	const uint64_t total_weight =
		options->relative_to_focus ? focused : builder->profile->weight;
	/* The tolerance lets a share of exactly 0.2% pass, although the double 0.2 is larger. */
	const double min_weight =
		(double)total_weight * CLAMP(options->min_percent, 0, 100) / 100 * (1 - 1e-14);

	builder->min_weight = (uint64_t)min_weight + (min_weight > 0);
}

/* Fills builder->counters. Returns the weight of the stacks that match the focus. */
static uint64_t count_paths(struct builder *builder)
{
	uint64_t focused = 0;

	builder->counters = g_new0(uint64_t, 1 << COUNTER_BITS);
	for (size_t i = 0; i < builder->profile->count; i++) {
		const uint64_t weight = load_path(builder, i)->weight;
		uint64_t hash = 0;

		for (size_t j = 0; j < builder->path->len; j++)
			*get_next_counter(builder, &hash, builder->path->pdata[j]) += weight;
		focused += builder->path->len ? weight : 0;
	}
	return focused;
}

static uint32_t get_or_add_child(struct builder *builder, uint32_t parent,
				 const struct display_frame *frame)
{
	const uint64_t key = (uint64_t)parent << 32 | get_merge_key(frame);
	uint32_t child = idmap_get(&builder->node_by_key, key);

	if (!child) {
		const struct call_node node = {
			.frame = frame,
			.parent = parent,
			.depth = call_tree_get_node(builder->nodes, parent)->depth + 1
		};

		child = g_array_append_val(builder->nodes, node)->len - 1;
		idmap_put(&builder->node_by_key, key, child);
	}
	return child;
}

static struct call_node *add_node_weight(struct builder *builder, uint32_t index,
					 const struct profile_item *item)
{
	struct call_node *node = &g_array_index(builder->nodes, struct call_node, index);

	node->total += item->weight;
	node->samples += item->samples;
	return node;
}

static void add_path(struct builder *builder, const struct profile_item *item)
{
	struct call_node *node = add_node_weight(builder, 0, item);
	uint32_t index = 0;
	uint64_t hash = 0;

	for (size_t i = 0; i < builder->path->len; i++) {
		const struct display_frame *frame = builder->path->pdata[i];

		if (builder->counters &&
		    *get_next_counter(builder, &hash, frame) < builder->min_weight)
			return;
		index = get_or_add_child(builder, index, frame);
		node = add_node_weight(builder, index, item);
		node->inferred += frame->frame.inferred ? item->weight : 0;
	}
	node->self += item->weight;
}

/* Returns false as soon as the tree has more than `limit` nodes. */
static bool merge_paths(struct builder *builder, size_t limit)
{
	const struct call_node root = { .frame = stack_view_get_label(builder->profile->view,
								      "all") };

	idmap_deinit(&builder->node_by_key);
	g_array_append_vals(g_array_set_size(builder->nodes, 0), &root, 1);
	for (size_t i = 0; i < builder->profile->count; i++) {
		const struct profile_item *item = load_path(builder, i);

		if (builder->path->len)
			add_path(builder, item);
		if (builder->nodes->len > limit)
			return false;
	}
	return true;
}

/* Orders nodes by parent, and siblings in display order. */
static gint compare_nodes(gconstpointer left, gconstpointer right, gpointer data)
{
	const struct builder *builder = data;
	const struct call_node *a = call_tree_get_node(builder->nodes, *(const uint32_t *)left);
	const struct call_node *b = call_tree_get_node(builder->nodes, *(const uint32_t *)right);

	if (a->parent != b->parent)
		return a->parent < b->parent ? -1 : 1;
	if (!builder->options->by_name && a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return strcmp(a->frame->name, b->frame->name)
		       ?: g_strcmp0(a->frame->frame.dso, b->frame->frame.dso);
}

/*
 * Returns the sorted indexes of the non-root nodes that reach the threshold. Sets each node's `end`
 * to the size of its subtree.
 */
static GArray *select_nodes(struct builder *builder)
{
	struct call_node *nodes = (struct call_node *)(void *)builder->nodes->data;
	GArray *order = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t i = builder->nodes->len - 1; i > 0; i--) {
		if (nodes[i].total < builder->min_weight)
			continue;
		nodes[nodes[i].parent].end += ++nodes[i].end;
		g_array_append_val(order, i);
	}
	nodes->end++;
	g_array_sort_with_data(order, compare_nodes, builder);
	return order;
}

/* A parent is created before its children, so its output index is known when they are reached. */
static GArray *build_preorder_array(struct builder *builder)
{
	g_autoptr(GArray) order = select_nodes(builder);
	const struct call_node *nodes = call_tree_get_node(builder->nodes, 0);
	g_autofree uint32_t *output_indexes = g_new0(uint32_t, builder->nodes->len);
	GArray *tree = g_array_sized_new(FALSE, TRUE, sizeof(struct call_node), order->len + 1);
	uint32_t parent = 0, next = 1;

	g_array_set_size(g_array_append_vals(tree, nodes, 1), order->len + 1);
	for (size_t i = 0; i < order->len; i++) {
		const uint32_t index = g_array_index(order, uint32_t, i);
		struct call_node node = nodes[index];

		if (node.parent != parent)
			next = output_indexes[node.parent] + 1;
		parent = node.parent;
		output_indexes[index] = next;
		node.parent = output_indexes[parent];
		node.end = next += node.end;
		g_array_index(tree, struct call_node, output_indexes[index]) = node;
	}
	return tree;
}

double call_tree_raise_threshold(double percent)
{
	return (double)choose_round_step((uint64_t)llround(percent * 1e6) + 1, 1) / 1e6;
}

GArray *call_tree_build(struct profile *profile, struct call_tree_options *options, GError **error)
{
	CLEANUP(builder_deinit)
	struct builder builder = {
		.profile = profile,
		.options = options,

		.nodes = g_array_new(FALSE, FALSE, sizeof(struct call_node)),

		.path = g_ptr_array_new(),
	};

	if (!merge_paths(&builder, options->min_percent > 0 ? MAX_UNPRUNED_NODES : SIZE_MAX)) {
		const uint64_t focused = count_paths(&builder);

		set_threshold(&builder, focused);
		while (!merge_paths(&builder, options->max_nodes && options->min_percent < 100
						      ? options->max_nodes
						      : SIZE_MAX)) {
			options->min_percent = call_tree_raise_threshold(options->min_percent);
			set_threshold(&builder, focused);
		}
	}
	idmap_deinit(&builder.node_by_key);
	set_threshold(&builder, call_tree_get_node(builder.nodes, 0)->total);
	if (!profile_finish(profile, error))
		return NULL;
	return build_preorder_array(&builder);
}
