/* Access to the table behind the view clock_offsets. */
#pragma once

#include "store/db.h"

struct stored_clock_offset {
	int64_t trace_id;
	int64_t reference_id;
	int64_t offset;
	struct value uncertainty; /* may be NULL */
	const char *method;
};

/* Adds `row` and its inverse. */
bool clock_offset_store_add(sqlite3 *db, const struct stored_clock_offset *row, GError **error);

/* Returns the names of a few earlier imports that may be of the same run as `trace_name`. */
GPtrArray *clock_offset_store_list_candidates(sqlite3 *db, const char *trace_name, GError **error);

enum clock_offset_column {
	CLOCK_COLUMN_REFERENCE,
	CLOCK_COLUMN_OFFSET,
	CLOCK_COLUMN_UNCERTAINTY,
	CLOCK_COLUMN_METHOD,
};

/* Selects the view's rows for `trace_id`. */
sqlite3_stmt *clock_offset_store_select(sqlite3 *db, int64_t trace_id, GError **error);
