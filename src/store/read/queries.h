/* Queries of the private tables that the layers above the store need. */
#pragma once

#include "store/read/trace.h"

/* Sets `*result` to whether the timestamps of any trace are clock ticks. */
bool db_has_tick_timestamps(sqlite3 *db, bool *result, GError **error);

/* Whether any trace overlaps the times from `from` to `to`, inclusive. False on an error. */
bool db_has_trace_in_window(sqlite3 *db, int64_t from, int64_t to);

/* Returns the names of the traces with a diagnostic that makes them incomplete, oldest first. */
GPtrArray *trace_list_incomplete_names(sqlite3 *db, GError **error);

/* Returns the name of the trace whose range contains `id`, or NULL. The caller frees it. */
char *trace_find_name_by_id(sqlite3 *db, enum id_space space, int64_t id, GError **error);

/* `build_id` and `symbol` may be NULL. The strings are valid only during the call. */
typedef void user_symbol_fn(void *data, const char *dso, const char *build_id, const char *symbol);

/* Calls `callback` for each distinct symbol of the trace's user frames that are not inlined. */
bool trace_for_each_user_symbol(const struct trace *trace, user_symbol_fn *callback, void *data,
				GError **error);

struct stored_call {
	int64_t id;
	int64_t parent;
	int64_t frame;
	int64_t depth;
};

/* Prepares the statement for call_lookup_read(). `type` must have ROLE_CALL. */
sqlite3_stmt *call_lookup_prepare(const struct trace *trace, const struct stored_type *type,
				  GError **error);

/* Returns false if there is no call `id`, or on an error, which db_finish() reports. */
bool call_lookup_read(sqlite3_stmt *lookup, int64_t id, struct stored_call *call);
