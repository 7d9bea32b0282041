/*
 * Passes sorted records to a worker thread that decodes them, while the calling thread continues to
 * read, decompress and sort. The worker owns the callback's state, and through it the record sink,
 * from decode_queue_submit() until decode_queue_wait() returns.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#define NO_OFFSET UINT64_MAX

struct sorted_record {
	struct bytes bytes;
	uint64_t ts;
	uint64_t offset; /* in its file; NO_OFFSET if it was piped or compressed */
};

typedef bool decode_function(void *state, const struct sorted_record *record, GError **error);

struct decode_queue;

struct decode_queue *decode_queue_create(decode_function *decode, void *state, bool threaded);

/* Discards the records that are not yet decoded. */
void decode_queue_destroy(struct decode_queue *decode_queue);

/* The record's bytes are borrowed. Fails if the callback has failed. */
bool decode_queue_submit(struct decode_queue *decode_queue, struct sorted_record record,
			 GError **error);

/* Frees `memory` once all records submitted so far are decoded. */
void decode_queue_defer_free(struct decode_queue *decode_queue, void *memory);

/* Waits for the worker, so that the caller may access the shared state. A failure is sticky. */
bool decode_queue_wait(struct decode_queue *decode_queue, GError **error);
