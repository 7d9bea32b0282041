/*
 * Numbers distinct stacks in record order and passes them to the sink. For a stack that its dump
 * truncated, later samples may give the stack's depth or its callers, so both are finalized last.
 */
#pragma once

#include "import/stacks/stitcher.h"

struct stack_interner {
	const struct resolver_setup *setup;
	struct frame_interner *frame_interner;
	struct digest_table index;
	uint32_t last_number;
	GArray *frames;	      /* the frame numbers of the current stack */
	struct idmap threads; /* address space id and tid to a 1-based index in `stack_tops` */
	GArray *stack_tops;   /* per thread, the highest stack pointer of a complete stack */
	GArray *truncated;    /* of struct truncated_stack, sorted by number */
	GArray *deferred_frames;
	struct digest_table sample_index;
	GArray *samples;
	struct stitcher stitcher;
};

void stack_interner_init(struct stack_interner *stacks, const struct resolver_setup *setup,
			 struct frame_interner *frame_interner);
void stack_interner_deinit(struct stack_interner *stacks);

/* Both return the number of the cursor's stack, or 0 if it is empty. */
uint32_t stack_interner_add(struct stack_interner *stacks, const struct callchain_cursor *cursor);
uint32_t stack_interner_add_unwound(struct stack_interner *stacks,
				    const struct callchain_cursor *cursor,
				    const struct address_space *space, int32_t tid);

/* Discards the history of any earlier thread with the same tid. */
void stack_interner_reset_thread(struct stack_interner *stacks, const struct address_space *space,
				 int32_t tid);

/* Emits the deferred stacks and updates needed_bytes of the others. Overwrites `scratch`. */
void stack_interner_finish(struct stack_interner *stacks, struct callchain_cursor *scratch);
