/* Updates for marking the duplicate events of a trace that format version 1 stored. */
#pragma once

#include "store/read/trace.h"

/*
 * Marks row `id` of `layout` as a duplicate of row `first_id`. If the first row is a tracepoint
 * without a stack, it gets the duplicate's stack.
 */
bool duplicate_rows_mark(sqlite3 *db, const struct layout *layout, int64_t id, int64_t first_id,
			 GError **error);

/*
 * Merges the trace's event types that share the table of `type` into one, subtracts
 * `duplicate_count` from its row count, and deletes its repeated-event diagnostic.
 */
bool duplicate_rows_merge_types(const struct trace *trace, const struct stored_type *type,
				int64_t duplicate_count, GError **error);
