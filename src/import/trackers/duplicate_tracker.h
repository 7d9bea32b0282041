/* Finds the records that repeat an occurrence which another source has already recorded. */
#pragma once

#include "base/idmap.h"
#include "store/schema/row_context.h"
#include "store/write/bulk.h"

/* One record of an occurrence. */
struct event_copy {
	uint32_t event_type; /* equal for the records of one tracepoint */
	uint8_t source;	     /* the ftrace instance, or perf's sampling.repeat_index */
	uint8_t flags;	     /* common_flags */
	int32_t cpu;	     /* or UNKNOWN_ID */
	int32_t tid;
	uint64_t ts;
	uint64_t payload_hash;

	/* The detector only stores these, for the caller. */
	struct row_ref row;
	int64_t ctx;
	bool has_stack;
};

/* A zeroed struct is ready. */
struct duplicate_detector {
	struct idmap histories; /* by event type and CPU */
};

void duplicate_detector_deinit(struct duplicate_detector *detector);

/*
 * Records must come in time order. Returns the first record of the same occurrence, valid until the
 * next call, or NULL if `copy` is that first record.
 */
const struct event_copy *duplicate_detector_match(struct duplicate_detector *detector,
						  const struct event_copy *copy);
