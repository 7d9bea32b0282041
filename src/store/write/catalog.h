/* Adds a trace's metadata to the database, and removes a trace. */
#pragma once

#include "formats/kallsyms.h"
#include "store/write/trace_writer.h"

/* Identifies one version of a file. Both members are NULL for a stream. */
struct file_identity {
	char *digest;
	char *stamp;
};

/* The kallsyms that was selected for a trace. */
struct kernel_symbols {
	struct kallsyms *kallsyms; /* or NULL */
	char *source;
	bool usable;
	struct ksyms_relocation placement;
	uint64_t kernel_start; /* 0 if unknown */
};

struct event_type_stats {
	const struct event_type *type; /* NULL for calls, switches and losses */
	const struct row_table *table; /* NULL if it has no rows */
	uint64_t records;
	uint64_t rows; /* duplicates excluded */
	uint64_t stacks;
};

/* Inserts the trace and its diagnostics, and sets `*trace_id`. Call after trace_writer_finish(). */
bool catalog_add_trace(const struct trace_writer *writer, const struct recording *recording,
		       const struct file_identity *identity, const struct kernel_symbols *symbols,
		       int64_t *trace_id, GError **error);

bool catalog_add_event_type(sqlite3 *db, int64_t trace_id, const struct event_type_stats *stats,
			    GError **error);

/* Deletes all rows of the trace. The views must be refreshed afterwards. */
bool catalog_remove_trace(sqlite3 *db, int64_t trace_id, GError **error);
