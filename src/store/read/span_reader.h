/* Reads the rows of the view `spans`, with their tasks and results. */
#pragma once

#include "model/filter_match.h"
#include "store/read/trace.h"
#include "store/schema/span_tables.h"

struct span_row {
	int64_t id;
	int64_t ts;
	int64_t dur; /* not negative; a lower bound if truncated */
	const struct stored_task *task;
	int32_t cpu;	  /* or UNKNOWN_ID */
	int64_t stack_id; /* or 0 */
	enum span_truncation truncation;
	const char *kind;
	const char *name; /* may be NULL */
	bool has_result;
	int64_t result; /* a system call's return value, or a block request's error */
};

/* `span` and its strings are valid during the call. */
typedef void span_row_callback(void *state, const struct span_row *span);

/* Visits the spans that begin in `window`, in no particular order. A NULL `kind` selects all. */
bool span_rows_visit(struct trace *trace, const char *kind, struct time_window window,
		     span_row_callback *visit, void *state, GError **error);
