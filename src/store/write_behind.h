/*
 * Buffers a database file's writes and performs them in order on a worker thread, so that SQLite
 * does not wait for the kernel to copy each page. The VFS flushes the buffer before any operation
 * that depends on it, so SQLite's guarantees hold and a failure is only reported later.
 *
 * The thread that uses the connection calls these functions, which return SQLite result codes. The
 * worker owns each submitted batch, and calls only the two functions of struct write_behind_ops.
 */
#pragma once

#include <sqlite3.h>

struct write_behind_ops {
	int (*write)(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset);
	int (*sync)(sqlite3_file *file, int flags);
};

struct write_behind;

struct write_behind *write_behind_create(sqlite3_file *file, struct write_behind_ops ops);

/* Flushes, and returns the result of that. */
int write_behind_destroy(struct write_behind *behind);

/* Copies `data`. May return the failure of an earlier write. */
int write_behind_write(struct write_behind *behind, const void *data, int size,
		       sqlite3_int64 offset);

/* Waits for all writes. Does nothing if `behind` is NULL. */
int write_behind_flush(struct write_behind *behind);

/* The same, but only if a pending write overlaps the range. */
int write_behind_flush_range(struct write_behind *behind, int size, sqlite3_int64 offset);
