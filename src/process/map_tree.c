/* A treap with reference-counted, copy-on-write nodes. */
#include "process/map_tree.h"

#include <glib.h>

struct map_node {
	struct map map;
	struct map_node *left;
	struct map_node *right;
	uint32_t priority; /* random, so that no input can unbalance the tree */
	uint32_t ref_count;
	uint32_t max_owner; /* an upper bound of map.owner in this subtree */
};

static struct map_node *node_create(const struct map *map)
{
	struct map_node *node = g_new(struct map_node, 1);

	*node = (struct map_node){
		.map = *map, .priority = g_random_int(), .ref_count = 1, .max_owner = map->owner
	};
	return node;
}

static struct map_node *node_ref(struct map_node *node)
{
	if (node)
		node->ref_count++;
	return node;
}

static void node_unref(struct map_node *node)
{
	if (!node || --node->ref_count)
		return;
	node_unref(node->left);
	node_unref(node->right);
	g_free(node);
}

/* Consumes a reference to `node`, and returns an equal node with a reference count of 1. */
static struct map_node *unshare_node(struct map_node *node)
{
	if (node->ref_count == 1)
		return node;

	struct map_node *copy = g_memdup2(node, sizeof(*node));

	node->ref_count--;
	copy->ref_count = 1;
	node_ref(copy->left);
	node_ref(copy->right);
	return copy;
}

/* Splits a tree into `low`, the maps that start below `address`, and `high`, the others. */
static void split_tree(struct map_node *node, uint64_t address, struct map_node **low,
		       struct map_node **high)
{
	while (node) {
		node = unshare_node(node);
		if (node->map.start < address) {
			*low = node;
			low = &node->right;
			node = node->right;
		} else {
			*high = node;
			high = &node->left;
			node = node->left;
		}
	}
	*low = NULL;
	*high = NULL;
}

static struct map_node *join_trees(struct map_node *low, struct map_node *high)
{
	if (!low || !high)
		return low ? low : high;

	const uint32_t max_owner = MAX(low->max_owner, high->max_owner);
	struct map_node *top;

	if (low->priority > high->priority) {
		top = unshare_node(low);
		top->right = join_trees(top->right, high);
	} else {
		top = unshare_node(high);
		top->left = join_trees(low, top->left);
	}
	top->max_owner = max_owner;
	return top;
}

/* As split_tree(), but also splits a map that spans `address`. */
static void split_tree_and_map(struct map_node *node, uint64_t address, struct map_node **low,
			       struct map_node **high)
{
	split_tree(node, address, low, high);

	struct map_node *last = *low; /* split_tree() has unshared this edge */

	while (last && last->right)
		last = last->right;
	if (last && last->map.end > address) {
		struct map upper_part = last->map;

		upper_part.start = address;
		last->map.end = address;
		*high = join_trees(node_create(&upper_part), *high);
	}
}

static void visit_subtree(const struct map_node *node, uint32_t owner, map_visitor *visit,
			  void *data)
{
	if (!node || node->max_owner < owner)
		return;
	visit_subtree(node->left, owner, visit, data);
	if (node->map.owner >= owner)
		visit(&node->map, data);
	visit_subtree(node->right, owner, visit, data);
}

struct map_tree map_tree_copy(const struct map_tree *maps)
{
	return (struct map_tree){ node_ref(maps->root) };
}

void map_tree_deinit(struct map_tree *maps)
{
	node_unref(g_steal_pointer(&maps->root));
}

void map_tree_insert(struct map_tree *maps, const struct map *map, map_visitor *replaced,
		     void *data)
{
	struct map_node *low;
	struct map_node *middle;
	struct map_node *high;

	split_tree_and_map(maps->root, map->start, &low, &high);
	split_tree_and_map(high, map->end, &middle, &high);
	if (replaced)
		visit_subtree(middle, 0, replaced, data);
	node_unref(middle);
	maps->root = join_trees(join_trees(low, node_create(map)), high);
}

const struct map *map_tree_find_at_or_above(const struct map_tree *maps, uint64_t address)
{
	const struct map *above = NULL;

	for (const struct map_node *node = maps->root; node;) {
		if (address >= node->map.end) {
			node = node->right;
		} else if (address >= node->map.start) {
			return &node->map;
		} else {
			above = &node->map;
			node = node->left;
		}
	}
	return above;
}

const struct map *map_tree_find(const struct map_tree *maps, uint64_t address)
{
	const struct map *map = map_tree_find_at_or_above(maps, address);

	return map && map->start <= address ? map : NULL;
}

void map_tree_visit_owned(const struct map_tree *maps, uint32_t owner, map_visitor *visit,
			  void *data)
{
	visit_subtree(maps->root, owner, visit, data);
}
