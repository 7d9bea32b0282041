/* Writes one trace into a database, within the caller's transaction. */
#pragma once

#include "formats/recording.h"
#include "model/resolver_sink.h"
#include "model/task.h"
#include "store/schema/id_space.h"
#include "store/schema/layout.h"
#include "store/write/bulk.h"

#define TIME_INDEX_STEP 1024

struct trace_writer {
	struct resolver_sink sink; /* stores the resolver's frames, stacks and mappings */
	struct bulk *bulk;
	struct id_range ranges[SPACE_COUNT];
	bool timed; /* whether any row so far has a timestamp; first_ts and last_ts are then their
		       range */
	int64_t first_ts;
	int64_t last_ts;
	bool finishing; /* the caller holds no struct row, so the sink may flush batches */

	/* Private. */
	sqlite3 *db;
	char *name;
	struct bulk_table *tables[SPACE_COUNT];
	GHashTable *name_ids;
	GStringChunk *names;
	GHashTable *row_tables; /* maps a layout signature to its struct row_table */
	int64_t last_table_id;
	int64_t run_min_ts; /* minimum timestamp since the last row of _times */
};

struct row_table {
	int64_t id;
	struct bulk_table *bulk; /* NULL until this trace uses it */
};

struct trace_writer *trace_writer_create(sqlite3 *db, const char *name, bool threaded,
					 GError **error);
void trace_writer_destroy(struct trace_writer *writer);

/* Returns the table for `layout`, and creates it if the database has none. */
const struct row_table *trace_writer_get_table(struct trace_writer *writer, struct layout *layout);

/* Returns the id of `text` in _names, or 0 if `text` is NULL. */
int64_t trace_writer_intern_name(struct trace_writer *writer, const char *text);

/* Converts the 1-based `number` of a thread, task, frame or stack to its id. Returns 0 for 0. */
static inline int64_t trace_writer_get_id(const struct trace_writer *writer, enum id_space space,
					  uint32_t number)
{
	return number ? writer->ranges[space].first - 1 + number : 0;
}

void trace_writer_end_run(struct trace_writer *writer);

/* Adds a row with the next id. If it has a timestamp, call trace_writer_record_time() next. */
static inline struct row trace_writer_add_row(struct trace_writer *writer,
					      const struct row_table *table)
{
	struct id_range *ids = &writer->ranges[SPACE_ROWS];

	if (ids->last >= ids->first && ids->last % TIME_INDEX_STEP == 0)
		trace_writer_end_run(writer);
	return bulk_add_row(writer->bulk, table->bulk, ++ids->last);
}

static inline void trace_writer_record_time(struct trace_writer *writer, int64_t ts)
{
	writer->timed = true;
	writer->run_min_ts = MIN(writer->run_min_ts, ts);
	writer->first_ts = MIN(writer->first_ts, ts);
	writer->last_ts = MAX(writer->last_ts, ts);
}

/* For a last row whose timestamp precedes its record's. The trace's first_ts is not affected. */
static inline void trace_writer_index_earlier_time(struct trace_writer *writer, int64_t ts)
{
	writer->run_min_ts = MIN(writer->run_min_ts, ts);
}

/* Call between records: it may submit the batch, which invalidates every struct row. */
static inline bool trace_writer_flush_if_full(struct trace_writer *writer, GError **error)
{
	return bulk_flush_if_full(writer->bulk, error);
}

/*
 * Adds the threads and tasks, and waits for all inserts. The caller then owns the connection again.
 */
bool trace_writer_finish(struct trace_writer *writer, const GPtrArray *threads,
			 const GPtrArray *tasks, GError **error);
