/*
 * Attaches stacks to events. Most perf stacks are part of the sample. The user part of a deferred
 * stack, and both parts of an ftrace stack, arrive in later records and are patched into the row.
 */
#pragma once

#include "import/event_rows.h"

struct stack_joiner {
	struct importer *importer;
	GPtrArray *cpu_buffers; /* of struct recent_events */
	struct idmap cpu_buffer_by_id;
	GPtrArray *queues; /* per thread, the samples that await a deferred stack */
	struct idmap queue_by_tid;
	GArray *addresses;
	uint64_t orphan_count;
};

void stack_joiner_init(struct stack_joiner *joiner, struct importer *importer);
void stack_joiner_deinit(struct stack_joiner *joiner);

/*
 * Call it for every event. An event that is not stored has no `count` or `row`, but still owns its
 * stack records. `first` is NULL unless the event is a duplicate; the row of `first` then gets the
 * same stack, if it has none.
 */
void stack_joiner_process_event(struct stack_joiner *joiner,
				const struct event_context *event_context,
				struct event_type_stats *count, struct row row,
				const struct event_copy *first);

/* Processes an ftrace kernel_stack or user_stack record. */
void stack_joiner_process_stack(struct stack_joiner *joiner,
				const struct event_context *event_context, enum context context);

/* Processes a RECORD_DEFERRED_CHAIN or RECORD_LOSS. */
void stack_joiner_process_record(struct stack_joiner *joiner, const struct record *record);

/* Stores the stacks of all pending events. */
void stack_joiner_finish(struct stack_joiner *joiner);
