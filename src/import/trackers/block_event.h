/* Decodes the block_rq_* tracepoints. */
#pragma once

#include "import/trackers/request_set.h"
#include "store/read/scan.h"

enum request_step {
	STEP_INSERT,
	STEP_ISSUE,
	STEP_REQUEUE,
	STEP_COMPLETE,
	STEP_COUNT
};

/* A trace's types for those steps. The arrays are of struct stored_type. */
struct block_types {
	GPtrArray *all;
	GPtrArray *completions;
	uint64_t row_counts[STEP_COUNT];
};

void block_types_init(struct block_types *types, const struct trace *trace);
void block_types_deinit(struct block_types *types);

/* Scans `types`, which is one of those arrays, for block_event_decode(). */
struct scan *block_scan_create(struct trace *trace, const GPtrArray *types, GError **error);

struct block_event {
	enum request_step step;
	struct request request;
	int64_t stack_id;
	int64_t byte_count;
	const char *rwbs; /* valid until the next row */
};

struct block_event block_event_decode(const struct scan_row *row);

/* Returns the value of block_requests.operation. */
const char *block_operation_get_name(enum block_operation operation);
