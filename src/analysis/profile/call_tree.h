/* A profile's stacks, merged by function. The code is iterative, so any stack depth is safe. */
#pragma once

#include "analysis/profile/profile.h"

/* A zeroed struct selects the whole tree, callers first, with children by descending weight. */
struct call_tree_options {
	double min_percent; /* nodes below this percentage are pruned, which also bounds memory */
	size_t max_nodes;   /* if not 0, min_percent is raised until the tree fits this count */
	bool relative_to_focus; /* min_percent is relative to the stacks that match `focus` */
	bool inverted;		/* a node's children are its callers */
	bool by_name;		/* children are sorted by name, as in a flame graph */
	/* a glob: the root is the outermost matching function, or the innermost if inverted */
	const char *focus;
};

/* Frames are merged if they have the same function and the same `inlined` flag. */
struct call_node {
	/* one of the merged frames; the label "all" for the root */
	const struct display_frame *frame;
	uint32_t parent;   /* index of the parent; 0 for the root */
	uint32_t end;	   /* the index after its last descendant */
	uint32_t depth;	   /* 0 for the root */
	uint64_t total;	   /* includes pruned children */
	uint64_t self;	   /* weight of the stacks that end here */
	uint64_t samples;  /* number of samples in `total` */
	uint64_t inferred; /* the part of `total` in which --stitch added this frame */
};

/*
 * Returns an array of struct call_node in preorder, with the root at index 0. The first child of
 * node i is at i + 1, and each next sibling is at the previous one's `end`. The split keys of
 * `profile` become label nodes below the root. The array must not outlive `profile`.
 */
GArray *call_tree_build(struct profile *profile, struct call_tree_options *options, GError **error);

/* Returns the next value above `percent` in the series 0.1, 0.2, 0.5, 1, 2 and so on. */
double call_tree_raise_threshold(double percent);

/* Appends the labels of `group` to `path`, as struct display_frame, outermost first. */
void call_tree_add_labels(struct profile *profile, const struct profile_group *group,
			  GPtrArray *path);

static inline const struct call_node *call_tree_get_node(const GArray *tree, size_t index)
{
	return &g_array_index(tree, struct call_node, index);
}
