/* Reads a trace's stored spans of one kind, in the order of their ids. */
#pragma once

#include "store/read/trace.h"
#include "store/schema/span_tables.h"

struct stored_span {
	int64_t id;	/* of the begin event, or without one, of the end event */
	int64_t end_id; /* 0 without an end event */
	int64_t ts;
	int64_t dur;
	enum span_truncation truncation;
	const char *name; /* may be NULL */
};

struct span_cursor {
	sqlite3_stmt *statement;
	struct stored_span span;
};

/* `kind` is any stored in _spans, and must outlive the cursor. Deinit is safe after a failure. */
bool span_cursor_init(struct span_cursor *cursor, const struct trace *trace, const char *kind,
		      GError **error);
void span_cursor_deinit(struct span_cursor *cursor);

/* Returns NULL at the end or after an error. The span is valid until the next call. */
const struct stored_span *span_cursor_next(struct span_cursor *cursor);

/* Reports any error that occurred in span_cursor_next(). */
bool span_cursor_finish(struct span_cursor *cursor, GError **error);
