/*
 * Maps a 96-bit hash of a key to a number, so that keys need not be stored. With 10^9 keys, the
 * probability of any collision is below 10^-11. A zeroed struct is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct digest {
	uint64_t low;
	uint32_t high;
	uint32_t number; /* 0 in a free slot */
};

struct digest_table {
	struct digest *slots;
	size_t capacity;
	size_t count;
};

struct digest digest_compute(const void *data, size_t size, uint64_t seed);

void digest_table_deinit(struct digest_table *digests);

/* Returns the number stored for `digest`. If it is 0, set it before the next call. */
uint32_t *digest_table_find_or_insert(struct digest_table *digests, struct digest digest);
