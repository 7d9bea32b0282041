/* Pairs function_graph's entries and exits into calls. */
#pragma once

#include "import/importer.h"

/* The fields of an entry or an exit; NULL for those that it lacks. */
struct call_fields {
	const struct field *function, *depth, *call_time, *return_time, *value, *caller, *arguments;
};

struct call_tracker {
	struct importer *importer;
	struct event_type_stats count;
	unsigned int value_column, caller_column, arguments_column; /* 0 if there is none */
	GPtrArray *stacks;
	struct idmap stack_by_key;
	struct idmap stack_by_cpu_buffer; /* the most recently used stack */
	uint64_t loss_count;
	uint64_t complete_since; /* nothing was lost after this time */
	bool has_entries;
	uint64_t missing_exit_count, missing_entry_count, too_deep_count;
};

struct call_fields call_fields_from_format(const struct event_format *format);

void call_tracker_init(struct call_tracker *tracker, struct importer *importer);
void call_tracker_deinit(struct call_tracker *tracker);

/* If `stored` is false, the call is tracked but gets no row. */
void call_tracker_process_entry(struct call_tracker *tracker, const struct call_fields *fields,
				const struct event_context *event_context, bool stored);
void call_tracker_process_exit(struct call_tracker *tracker, const struct call_fields *fields,
			       const struct event_context *event_context, bool stored);

/* Processes a RECORD_LOSS. */
void call_tracker_process_loss(struct call_tracker *tracker, const struct record *record);

void call_tracker_finish(struct call_tracker *tracker);
