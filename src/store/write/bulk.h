/*
 * Bulk insertion. The calling thread owns the current batch and fills it with rows. A worker thread
 * owns the submitted batches and, until bulk_finish(), the connection. A row can be updated later,
 * which is nearly free while its batch is current.
 */
#pragma once

#include "base/work_queue.h"
#include "store/db.h"
#include "store/schema/table_spec.h"
#include "store/write/batch.h"

#define BULK_BATCH_SIZE (4 << 20)

struct bulk {
	struct batch *batch; /* the current batch, which is being filled */
	uint64_t serial;     /* sequence number of the current batch */

	/* Private. */
	GPtrArray *tables;
	struct inserter *inserter;
	sqlite3 *db;
	struct work_queue *work_queue;
	struct batch *batches[WORK_QUEUE_SLOTS];
};

struct row {
	int64_t *values;
	uint8_t *types;
};

/* A reference to a row, for bulk_patch(). It stays valid after a flush. */
struct row_ref {
	struct bulk_table *table;
	uint64_t serial;
	int64_t id;
	int64_t *values;
};

struct bulk *bulk_create(sqlite3 *db, bool threaded, GError **error);

/* Discards the rows that were not yet inserted. */
void bulk_destroy(struct bulk *bulk);

/* Takes ownership of `create_sql`, which runs before the first insert; NULL if the table exists. */
struct bulk_table *bulk_add_table(struct bulk *bulk, const char *name, unsigned int columns,
				  char *create_sql);

/* Adds a table of schema.sql, or returns it again. Its rows are indexed by the COL_* of `spec`. */
struct bulk_table *bulk_add_fixed_table(struct bulk *bulk, const struct table_spec *spec);

/* Submits the current batch, which invalidates every struct row. */
bool bulk_flush(struct bulk *bulk, GError **error);

/* Waits until every row is in the database. */
bool bulk_finish(struct bulk *bulk, GError **error);

static inline bool bulk_flush_if_full(struct bulk *bulk, GError **error)
{
	const struct batch *batch = bulk->batch;
	/* Each table's last chunk is mostly unused, so it is not counted. */
	const size_t size = (batch->chunks_used - batch->parts->len) * BATCH_CHUNK_SIZE +
			    batch->text->len + batch->patches->len * sizeof(struct batch_patch);

	return size < BULK_BATCH_SIZE || bulk_flush(bulk, error);
}

/* Adds a row with `id` in column 0 and NULL in all other columns. */
static inline struct row bulk_add_row(struct bulk *bulk, struct bulk_table *table, int64_t id)
{
	if (!table->last || table->last->used + table->stride > G_N_ELEMENTS(table->last->values))
		batch_extend(bulk->batch, table);

	int64_t *values = table->last->values + table->last->used;

	table->last->used += table->stride;

	const struct row row = { values, row_get_types(table, values) };

	row.values[0] = id;
	row.types[0] = CELL_INTEGER;
	return row;
}

static inline void row_set(struct row row, unsigned int column, int64_t value)
{
	row.values[column] = value;
	row.types[column] = CELL_INTEGER;
}

/* Sets the column to `value`, or to NULL if `value` equals `absent`. */
static inline void row_set_unless(struct row row, unsigned int column, int64_t value,
				  int64_t absent)
{
	row.values[column] = value;
	row.types[column] = value == absent ? CELL_NULL : CELL_INTEGER;
}

/*
 * To build text without a copy, append to this buffer, then pass its old length to row_end_text().
 */
static inline GString *bulk_get_text_buffer(struct bulk *bulk)
{
	return bulk->batch->text;
}

static inline void row_end_text(struct bulk *bulk, struct row row, unsigned int column,
				size_t start)
{
	row.values[column] = (int64_t)(start << 32 | (bulk_get_text_buffer(bulk)->len - start));
	row.types[column] = CELL_TEXT;
}

static inline void row_set_blob(struct bulk *bulk, struct row row, unsigned int column,
				const void *data, size_t size)
{
	const size_t start = bulk_get_text_buffer(bulk)->len;

	g_string_append_len(bulk_get_text_buffer(bulk), data, (gssize)size);
	row_end_text(bulk, row, column, start);
	row.types[column] = CELL_BLOB;
}

/* Replaces invalid UTF-8 with U+FFFD, since Python cannot read such text. */
void row_set_bytes(struct bulk *bulk, struct row row, unsigned int column, const char *text,
		   size_t size);

/* NULL text leaves the column NULL. */
void row_set_text(struct bulk *bulk, struct row row, unsigned int column, const char *text);

static inline struct row_ref bulk_make_row_ref(const struct bulk *bulk, struct bulk_table *table,
					       struct row row)
{
	return (struct row_ref){ table, bulk->serial, row.values[0], row.values };
}

/* Queues an update by row id, which runs after the current batch is inserted. */
static inline void bulk_update(struct bulk *bulk, struct batch_patch patch)
{
	g_array_append_val(bulk->batch->patches, patch);
}

/*
 * Sets a column of the row `reference`. `name` is the column's name, and must be a static string.
 */
static inline void bulk_patch(struct bulk *bulk, const struct row_ref *reference,
			      unsigned int column, const char *name, int64_t value)
{
	if (reference->serial == bulk->serial)
		row_set((struct row){ reference->values,
				      row_get_types(reference->table, reference->values) },
			column, value);
	else
		bulk_update(bulk,
			    (struct batch_patch){ reference->table, reference->id, name, value });
}
