/*
 * Records, per thread, the caller of the frame at each code location and stack pointer, so that a
 * truncated stack can be extended. A frame that was observed with two callers is never extended.
 */
#pragma once

#include "import/stacks/callchain_cursor.h"

struct stitcher {
	struct digest_table node_index;
	GArray *nodes;
	struct digest_table activation_index;
	GArray *activations;
};

void stitcher_init(struct stitcher *stitcher);
void stitcher_deinit(struct stitcher *stitcher);

/* Records an unwound stack, and returns the node number of its outermost frame. */
uint32_t stitcher_add_stack(struct stitcher *stitcher, uint32_t thread,
			    const struct callchain_cursor *cursor);

/*
 * Fills `cursor` with the callers of node `frame`. Returns whether they reach a root unambiguously.
 */
bool stitcher_find_callers(const struct stitcher *stitcher, uint32_t frame,
			   struct callchain_cursor *cursor);
