/*
 * Reads the rows of a large table in blocks, on two cores where possible.
 *
 * Passing SQLite's values to an aggregate function costs a third less than stepping through the
 * rows. A worker thread owns a second connection and reads blocks ahead. The calling thread keeps
 * its own connection, and reads a block with it whenever the next one is not ready.
 */
#pragma once

#include "store/db.h"
#include "store/schema/id_space.h"

#define READ_AHEAD_MAX_COLUMNS 32

/*
 * Encodes a row's `values`, which are in reverse column order, into `words`. Returns the number of
 * words, at least 1. It runs on either thread.
 */
typedef size_t read_ahead_encoder(sqlite3_value **values, size_t count, int64_t *words);

struct read_ahead_source {
	const char *table;
	const GPtrArray *columns; /* SQL expressions, as char * */
	struct id_range ids;
	uint64_t row_count;
	read_ahead_encoder *encode_row;
	size_t max_row_words;
};

struct read_ahead;

/* Returns NULL if stepping is faster: there are few rows, or they are sparse in the id range. */
struct read_ahead *read_ahead_create(sqlite3 *db, const struct read_ahead_source *source);
void read_ahead_destroy(struct read_ahead *ahead);

/*
 * Returns the words of the next row in id order, valid until the next call. Returns NULL at the end
 * or on error.
 */
const int64_t *read_ahead_next(struct read_ahead *ahead, GError **error);
