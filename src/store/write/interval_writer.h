/* Writes the intervals that the trackers derive from a stored trace, in the caller's transaction.
 */
#pragma once

#include "store/read/trace.h"
#include "store/write/bulk.h"

/* The connection stays with the calling thread, which can scan the trace while it adds rows. */
struct interval_writer {
	struct trace *trace;
	struct bulk *bulk;

	/* Private. */
	struct id_range ranges[SPACE_COUNT];
	struct bulk_table *name_table;
	GHashTable *name_ids;
};

/* interval_writer_deinit() is safe after a failure. */
bool interval_writer_init(struct interval_writer *writer, struct trace *trace, GError **error);
void interval_writer_deinit(struct interval_writer *writer);

/* Allocates the next id of a space from FIRST_INTERVAL_SPACE on. */
static inline int64_t interval_writer_allocate_id(struct interval_writer *writer,
						  enum id_space space)
{
	return ++writer->ranges[space].last;
}

/* Returns the id of `text` in _interval_names, or 0 for NULL. */
int64_t interval_writer_intern_name(struct interval_writer *writer, const char *text);

/* Inserts the remaining rows, and records the trace's id ranges. */
bool interval_writer_finish(struct interval_writer *writer, GError **error);
