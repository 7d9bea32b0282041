#include "base/digest_table.h"

#include "base/memory.h"

#include <glib.h>

/* When inlined, XXH3 uses the SIMD instructions of the compiler's target. */
#define XXH_INLINE_ALL
#include <xxhash.h>

struct digest digest_compute(const void *data, size_t size, uint64_t seed)
{
	const XXH128_hash_t hash = XXH3_128bits(data, size);

	/* XXH3's own seeding is slow for long inputs. */
	return (struct digest){ .low = hash.low64 ^ XXH3_64bits(&seed, sizeof(seed)),
				.high = (uint32_t)hash.high64 };
}

void digest_table_deinit(struct digest_table *digests)
{
	g_free(digests->slots);
	*digests = (struct digest_table){ 0 };
}

static struct digest *find_slot(const struct digest_table *digests, struct digest digest)
{
	const size_t mask = digests->capacity - 1;

	for (size_t i = digest.low & mask;; i = (i + 1) & mask) {
		struct digest *slot = &digests->slots[i];

		if (!slot->number || (slot->low == digest.low && slot->high == digest.high))
			return slot;
	}
}

static void grow_table(struct digest_table *digests)
{
	const struct digest_table old = *digests;

	digests->capacity = old.capacity ? 2 * old.capacity : 256;
	digests->slots = g_new0(struct digest, digests->capacity);
	memory_prefault(digests->slots, digests->capacity * sizeof(struct digest));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].number)
			*find_slot(digests, old.slots[i]) = old.slots[i];
	}
	g_free(old.slots);
}

uint32_t *digest_table_find_or_insert(struct digest_table *digests, struct digest digest)
{
	if (4 * digests->count >= 3 * digests->capacity)
		grow_table(digests);

	struct digest *slot = find_slot(digests, digest);

	if (!slot->number) {
		*slot = (struct digest){ .low = digest.low, .high = digest.high };
		digests->count++;
	}
	return &slot->number;
}
