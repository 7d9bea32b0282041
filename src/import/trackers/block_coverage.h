/* Infers, in a first pass, which events of its block requests a recording lacks. */
#pragma once

#include "import/trackers/block_event.h"

struct block_coverage {
	/* A request completes in any thread, so a recording of selected threads lacks events. */
	bool has_all_threads;
	bool lacks_completions;

	/* Private: a request set with complemented ids, so that a completion removes the newest. */
	GTree *uncompleted;
};

/* block_coverage_deinit() is safe after a failure and on a zeroed struct. */
bool block_coverage_init(struct block_coverage *coverage, struct trace *trace,
			 const struct block_types *types, GError **error);
void block_coverage_deinit(struct block_coverage *coverage);

/* Whether a second issue at the address of `request`, in flight, follows an unrecorded requeue. */
bool block_coverage_is_requeued(const struct block_coverage *coverage, struct request request);
