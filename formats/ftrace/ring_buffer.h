/* Reads one CPU's events page by page, with one chunk of the file in memory at a time. */
#pragma once

#include "formats/ftrace/dat_file.h"

struct ring_buffer {
	struct dat_file *container;
	struct cpu_data data; /* the unread file range */
	uint64_t chunks_end;
	bool started;
	uint64_t chunk_offset;
	uint8_t *chunk;
	size_t chunk_capacity;
	size_t *memory; /* total chunk_capacity of all ring buffers */
	struct cursor pages;
	struct cursor events;
	uint64_t clock;

	/* The current event. */
	uint64_t ts;
	struct bytes raw;
	bool lost_before;
	uint64_t lost; /* 0 if the count is unknown */
};

void ring_buffer_init(struct ring_buffer *ring, struct dat_file *container,
		      const struct cpu_data *data, size_t *memory);
void ring_buffer_deinit(struct ring_buffer *ring);

/* Advances to the next event. Returns false at the end, with an error if a limit is exceeded. */
bool ring_buffer_read_event(struct ring_buffer *ring, GError **error);

/* Returns 0 if `page` is corrupt. */
uint64_t ring_buffer_count_events(const struct recording *recording, struct cursor page);
