/* The interface through which the import passes frames, stacks and mappings to the store. */
#pragma once

#include "model/frame.h"

/* A memory mapping and its lifetime. */
struct mapping {
	int32_t pid; /* -1 for the kernel and its modules */
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	bool executable;
	uint8_t protection; /* as in struct map_record */
	const char *path;
	const char *build_id; /* in hex, or NULL */
	uint64_t first_ts;
	uint64_t last_ts; /* time of replacement or process exit; 0 if neither was recorded */
};

/*
 * The callbacks run on the thread that calls the resolver. Frames arrive in order of number, before
 * any stack that references them. Stacks arrive in any order, since stitching defers some.
 */
struct resolver_sink {
	void (*frame)(struct resolver_sink *sink, uint32_t number, const struct frame *frame);
	void (*stack)(struct resolver_sink *sink, uint32_t number, const struct stack *stack);
	/* Updates needed_bytes of a stack that was already passed, at the end of the import. */
	void (*needed_bytes)(struct resolver_sink *sink, uint32_t number, uint32_t needed_bytes);
	void (*mapping)(struct resolver_sink *sink, const struct mapping *mapping);
};
