#include "base/max_tree.h"

#include <glib.h>

void max_tree_init(struct max_tree *tree, size_t count)
{
	tree->leaf_count = 1;
	while (tree->leaf_count < count)
		tree->leaf_count *= 2;
	tree->nodes = g_new(int64_t, 2 * tree->leaf_count);
	for (size_t i = 0; i < tree->leaf_count; i++)
		max_tree_set(tree, i, INT64_MIN);
}

void max_tree_deinit(struct max_tree *tree)
{
	g_free(tree->nodes);
}

void max_tree_build(struct max_tree *tree)
{
	for (size_t i = tree->leaf_count - 1; i; i--)
		tree->nodes[i] = MAX(tree->nodes[2 * i], tree->nodes[2 * i + 1]);
}

size_t max_tree_trim_begin(const struct max_tree *tree, size_t begin, int64_t minimum)
{
	size_t node = tree->leaf_count + begin;

	while (tree->nodes[node] < minimum) {
		while (node % 2)
			node /= 2;
		if (!node)
			return SIZE_MAX;
		node++;
	}
	while (node < tree->leaf_count)
		node = 2 * node + (tree->nodes[2 * node] < minimum);
	return node - tree->leaf_count;
}

size_t max_tree_trim_end(const struct max_tree *tree, size_t end, int64_t minimum)
{
	size_t node = tree->leaf_count + end - 1;

	while (tree->nodes[node] < minimum) {
		while (node % 2 == 0)
			node /= 2;
		if (node == 1)
			return 0;
		node--;
	}
	while (node < tree->leaf_count)
		node = 2 * node + (tree->nodes[2 * node + 1] >= minimum);
	return node - tree->leaf_count + 1;
}
