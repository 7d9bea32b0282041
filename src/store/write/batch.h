/*
 * A batch of rows that the producer thread passes to the insert thread. Memory is allocated in
 * chunks of one table each, which the next batch reuses.
 */
#pragma once

#include "store/db.h"

#define BATCH_CHUNK_SIZE (8 << 10)
#define BATCH_MAX_COLUMNS 900 /* the widest row that fits in a chunk */

enum cell_type {
	CELL_NULL,
	CELL_INTEGER,
	CELL_TEXT, /* the value is an offset into batch.text in the high 32 bits, and a size in the
		      low 32 */
	CELL_BLOB, /* encoded as CELL_TEXT */
};

/* A row is `columns` values followed by `columns` type bytes, padded to a multiple of 8 bytes. */
struct batch_chunk {
	struct batch_chunk *next;
	size_t used; /* in values */
	int64_t values[BATCH_CHUNK_SIZE / sizeof(int64_t)];
};

struct bulk_table {
	char *name;
	char *column_names; /* comma-separated; NULL for all of the table's columns, in order */
	unsigned int columns;
	size_t stride; /* of a row, in values */

	/* Owned by the producer thread. */
	struct batch_chunk *last; /* NULL if the current batch has no row of this table */
	int64_t last_id;	  /* the highest id in the sealed batches, or 0 */

	/* Owned by the insert thread. */
	char *create_sql; /* NULL once the table exists */
};

static inline uint8_t *row_get_types(const struct bulk_table *table, const int64_t *values)
{
	return (uint8_t *)(values + table->columns);
}

struct batch_part {
	struct bulk_table *table;
	struct batch_chunk *first;
	uint64_t constant; /* a bit for each column that has the same integer, or NULL, in all rows
			    */
};

/* An update of a row in an earlier batch. */
struct batch_patch {
	struct bulk_table *table;
	int64_t id;
	const char *column;
	int64_t value;
};

struct batch {
	GArray *parts;	 /* of struct batch_part */
	GArray *patches; /* of struct batch_patch */
	GString *text;
	GPtrArray *chunks;
	size_t chunks_used;
};

struct batch *batch_create(void);
void batch_destroy(struct batch *batch);
void batch_clear(struct batch *batch);

/* Appends a zeroed chunk for `table`. */
void batch_extend(struct batch *batch, struct bulk_table *table);

/*
 * Finishes the batch, and finds its implicit ids and constant columns to offload the insert thread.
 */
void batch_seal(struct batch *batch);
