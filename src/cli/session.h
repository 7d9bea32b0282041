/*
 * Opens the traces that a command's operands name: in the database, or as recordings, which are
 * imported into a temporary database. A command that uses a session includes symbol_options.
 */
#pragma once

#include "base/cleanup.h"
#include "cli/import_support.h"

/* To initialize, set `call` and zero the rest. */
struct session {
	struct invocation *call;
	bool quiet; /* suppresses the warnings about incomplete traces */

	/* Private. */
	sqlite3 *stored;
	sqlite3 *temporary;
	GPtrArray *traces;
	struct trace *span_source; /* from --spans-from, or NULL */
};

/* What a command requires of a trace. */
struct trace_requirement {
	bool (*is_met)(const struct trace *trace);
	const char *description; /* such as "page faults" */
	const char *remedy;	 /* such as "record with 'perf record -e page-faults -c 1 -d'" */
};

/* Closes the traces and the database connections. */
void session_deinit(struct session *session);

/*
 * Opens the trace that a name or a path refers to, or for NULL, the only one that meets
 * `requirement`. Fails if the trace does not meet it; `requirement` may be NULL. The traces of a
 * session may be in different databases.
 */
struct trace *session_open_trace(struct session *session, const char *operand,
				 const struct trace_requirement *requirement, GError **error);

/* Opens the traces of the NULL-terminated `operands`; if empty, all that meet `requirement`. */
GPtrArray *session_open_traces(struct session *session, const char *const *operands,
			       const struct trace_requirement *requirement, GError **error);

/*
 * For queries: a temporary database with these recordings, or if there are none, the -d database.
 */
sqlite3 *session_open_database(struct session *session, const char *const *paths, GError **error);
