/* Stacks that were unwound at record time: by frame pointers, or by the LBR call stack. */
#pragma once

#include "import/stacks/callchain_cursor.h"
#include "import/stacks/stack_request.h"
#include "unwind/cfi_cache.h"
#include "unwind/unwind_state.h"

/* The inputs for resolving one recorded stack. */
struct callchain_context {
	struct frame_interner *frames;
	struct cfi_cache *cfi_cache;
	const struct stack_request *request;
	const struct unwind_state *user_state; /* NULL if the sample has no usable registers */
};

/* Resets `cursor` to the recorded callchain, and classifies its ending. */
void callchain_cursor_load_recorded(struct callchain_cursor *cursor,
				    const struct callchain_context *context, bool with_user);

/* Appends the user frames of the LBR call stack, and classifies the ending again. */
void callchain_cursor_append_branches(struct callchain_cursor *cursor,
				      const struct callchain_context *context);
