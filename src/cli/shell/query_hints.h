/* Notes about comparisons that are valid SQL, but cannot mean what the user intended. */
#pragma once

#include "cli/command.h"
#include "store/db.h"

/* A statement that has run. */
struct hint_context {
	struct invocation *call;
	sqlite3 *db;
	const char *sql;
	const GArray *reads; /* from the authorizer */
	GHashTable *params;
	bool nanoseconds; /* no trace has a clock that counts ticks */
	bool has_empty_result;
};

/* Prints a note if a timestamp is compared with seconds, or a trace column with an unknown name. */
void query_hints_print(const struct hint_context *context);
