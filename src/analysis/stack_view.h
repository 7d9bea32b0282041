/*
 * Prepares stacks for display: drops the untrusted frames after a broken frame pointer, names every
 * frame, and adds a common root frame to truncated stacks.
 */
#pragma once

#include "store/read/stack_table.h"

struct display_frame {
	struct frame frame; /* context, inlined, inferred and so on */
	const char *name;   /* the symbol, else "[libc.so.6]", else "[unknown]" */
	uint32_t function;  /* 1-based id; equal for frames with the same symbol, dso and context */
	uint32_t index;	    /* index in stack_view_get_frames() */
	bool is_overhead;   /* tracer code or, in a sleep, scheduler code; gets no self weight */
	bool synthetic;	    /* a label or the root of truncated stacks */
};

struct display_stack {
	const struct display_frame *const *frames; /* leaf first */
	uint32_t depth;	     /* at least 1; includes the root of a truncated stack */
	uint32_t self_depth; /* index of the first frame that is neither inlined nor overhead */
	enum stack_ending ending;
	uint32_t needed_bytes;
	bool recorded;	/* false if the event has no callchain */
	bool truncated; /* the last frame is TRUNCATED_ROOT_NAME */
};

struct stack_view;

struct stack_view *stack_view_create(const struct trace *trace, GError **error);
void stack_view_destroy(struct stack_view *view);

typedef struct stack_view StackView;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackView, stack_view_destroy)

/* Call before any frame lookup, if the stacks are those of sleeps or of function_graph calls. */
void stack_view_expect_sleeps(struct stack_view *view);
void stack_view_expect_calls(struct stack_view *view);

/* Enables read-ahead. Call once, before looking up `count` stacks in ascending id order. */
void stack_view_expect_stacks(struct stack_view *view, uint64_t count);

/* Frames are valid until stack_view_destroy(). Names are interned. */
const struct display_frame *stack_view_get_frame(struct stack_view *view, int64_t frame_id);
const struct display_frame *stack_view_get_label(struct stack_view *view, const char *text);

/* Returns all frames created so far, by display_frame.index. */
const GPtrArray *stack_view_get_frames(const struct stack_view *view);

/*
 * Returns stack `stack_id`. If its leaf is not `frame_id`, the sampled frame, then that frame and
 * its inlined frames are prepended. Either id may be 0. The result is valid until the next call.
 * Lookups in ascending `stack_id` order are fastest.
 */
const struct display_stack *stack_view_get_stack(struct stack_view *view, int64_t stack_id,
						 int64_t frame_id);

/* For a fault tracepoint, whose stack starts in the handler: self_depth is that of
 * `fault_frame_id`. */
const struct display_stack *stack_view_get_fault_stack(struct stack_view *view, int64_t stack_id,
						       int64_t fault_frame_id);

/* Returns a one-frame stack for an event that only names a kernel function. */
const struct display_stack *stack_view_get_function_stack(struct stack_view *view, int64_t name_id);

/* Converts `stack`, which need not be in the database. */
const struct display_stack *stack_view_convert_stack(struct stack_view *view,
						     const struct stack *stack, bool truncated);

/* Fails if any lookup did. */
bool stack_view_finish(struct stack_view *view, GError **error);
