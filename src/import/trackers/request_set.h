/*
 * A set of block requests, ordered by address and then by age. The block tracepoints do not
 * identify a request, and its address changes when it is merged or partly completed.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* As the kernel's blk_rq_pos() for a flush or a passthrough request. */
#define NO_SECTOR UINT64_MAX

enum block_operation {
	BLOCK_READ,
	BLOCK_WRITE,
	BLOCK_ZONE_APPEND,
	BLOCK_FLUSH,
	BLOCK_DISCARD,
	BLOCK_OTHER,
};

struct request {
	uint32_t dev;
	enum block_operation operation;
	uint64_t sector;
	uint32_t sector_count;
	int64_t id; /* of the event that inserted or first issued it */
	int64_t ts;
	int64_t error; /* the first nonzero error of its partial completions */
};

/* Drops the sectors before `sector` from `request`. Returns false, unchanged, if none would remain.
 */
bool request_advance(struct request *request, uint64_t sector);

typedef bool request_set_remover(GTree *set, const struct request *address,
				 struct request *request);

GTree *request_set_create(void);

void request_set_clear(GTree *set);

/* Adds a copy of `request`. */
void request_set_add(GTree *set, const struct request *request);

/*
 * Finds the requests with the device, operation and sector of `address`, and at least its
 * sector_count (0 matches only 0). Moves the smallest, and of those the oldest, to `*request`;
 * false if there is none.
 */
bool request_set_remove_at(GTree *set, const struct request *address, struct request *request);

/* As request_set_remove_at(), for the first request that lies within the sectors of `address`. */
bool request_set_remove_within(GTree *set, const struct request *address, struct request *request);

/* As request_set_remove_at(), for an equal size at the nearest sector below that of `address`. */
bool request_set_remove_below(GTree *set, const struct request *address, struct request *request);
