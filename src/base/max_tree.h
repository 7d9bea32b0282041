/* A static array of integers in which the nearest element of at least a value is found in O(log n).
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct max_tree {
	int64_t *nodes;	   /* node i is the maximum of nodes 2i and 2i + 1; the leaves come last */
	size_t leaf_count; /* a power of two */
};

/* Sets all `count` elements to INT64_MIN. Call max_tree_build() after setting them. */
void max_tree_init(struct max_tree *tree, size_t count);
void max_tree_deinit(struct max_tree *tree);

static inline void max_tree_set(struct max_tree *tree, size_t index, int64_t value)
{
	tree->nodes[tree->leaf_count + index] = value;
}

void max_tree_build(struct max_tree *tree);

/* Returns the first index from `begin` on whose element is at least `minimum`, or SIZE_MAX. */
size_t max_tree_trim_begin(const struct max_tree *tree, size_t begin, int64_t minimum);

/* Returns one more than the last index below `end` whose element is at least `minimum`, or 0. */
size_t max_tree_trim_end(const struct max_tree *tree, size_t end, int64_t minimum);
