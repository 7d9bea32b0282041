/*
 * Stably sorts perf's records by timestamp. perf drains one CPU's buffer after another, so its
 * output is a series of sorted runs, which a heap merges. A run in a seekable file is stored as a
 * file range and read again when needed; other runs are copied, to a temporary file once they
 * exceed a memory budget. Memory therefore depends on the number of overlapping runs, not on the
 * file's size.
 */
#pragma once

#include "formats/perf/decode_queue.h"

struct ordered_events_client {
	void *state;
	bool big_endian;
	/* `*ts` has the previous record's timestamp, and is unchanged if `record` has none. */
	void (*time)(void *state, struct bytes record, uint64_t *ts);
	struct decode_queue *decode_queue; /* receives the sorted records */
};

/* Where a record can be read again. */
struct record_location {
	int fd; /* -1 if the record cannot be read again */
	uint64_t offset;
	const char *file_name; /* for recording_fail_read() */
};

struct ordered_events;

struct ordered_events *ordered_events_create(const struct ordered_events_client *client);
void ordered_events_destroy(struct ordered_events *order);

bool ordered_events_add(struct ordered_events *order, struct bytes record,
			struct record_location location, GError **error);

/* Call at FINISHED_ROUND: delivers the records that no later record can precede. */
bool ordered_events_flush_round(struct ordered_events *order, GError **error);

/* Delivers all remaining records. */
bool ordered_events_flush_all(struct ordered_events *order, GError **error);

/* The number of bytes that could not be read again because the file changed. */
uint64_t ordered_events_get_missing_bytes(const struct ordered_events *order);
