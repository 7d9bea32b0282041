#include "base/quantiles.h"

#include <glib.h>

/* A bucket index consists of a number's exponent and the MANTISSA_BITS after its leading 1. */
#define MANTISSA_BITS 7
#define BUCKET_COUNT ((64 - MANTISSA_BITS) << MANTISSA_BITS)

void quantiles_deinit(struct quantiles *quantiles)
{
	g_free(quantiles->numbers);
}

static size_t get_bucket_index(uint64_t number)
{
	const size_t shift = 63 - MANTISSA_BITS - __builtin_clzll(number | 1 << MANTISSA_BITS);

	return (shift << MANTISSA_BITS) + (number >> shift);
}

static uint64_t get_bucket_midpoint(size_t bucket)
{
	const size_t shift = MAX(bucket >> MANTISSA_BITS, 1) - 1;

	return ((uint64_t)(bucket - (shift << MANTISSA_BITS)) << shift) + (1ULL << shift) / 2;
}

static void convert_to_histogram(struct quantiles *quantiles)
{
	g_autofree uint64_t *numbers = quantiles->numbers;

	quantiles->numbers = g_new0(uint64_t, BUCKET_COUNT);
	quantiles->is_histogram = true;
	for (size_t i = 0; i < quantiles->count; i++)
		quantiles->numbers[get_bucket_index(numbers[i])]++;
}

void quantiles_add(struct quantiles *quantiles, int64_t number, bool limit_memory)
{
	if (!quantiles->is_histogram && limit_memory && quantiles->count >= BUCKET_COUNT)
		convert_to_histogram(quantiles);
	if (!quantiles->is_histogram && quantiles->count == quantiles->capacity) {
		quantiles->capacity += quantiles->capacity / 2 + 4;
		quantiles->numbers = g_renew(uint64_t, quantiles->numbers, quantiles->capacity);
	}
	if (quantiles->is_histogram)
		quantiles->numbers[get_bucket_index(number)]++;
	else
		quantiles->numbers[quantiles->count] = number;
	quantiles->count++;
}

/* Returns the bucket that contains `*rank`, and makes `*rank` relative to that bucket. */
static size_t find_bucket(const uint64_t *counts, uint64_t *rank)
{
	size_t bucket = 0;

	while (*rank >= counts[bucket])
		*rank -= counts[bucket++];
	return bucket;
}

/* Radix select, most significant byte first: O(count) for any input order. Reorders `numbers`. */
static uint64_t select_rank(uint64_t *numbers, size_t count, uint64_t rank)
{
	uint64_t used_bits = 1;

	for (size_t i = 0; i < count; i++)
		used_bits |= numbers[i];
	for (int shift = 63 - __builtin_clzll(used_bits); shift >= 0 && count > 1; shift -= 8) {
		const int low = MAX(shift - 7, 0);
		uint64_t counts[256] = { 0 };
		size_t candidate_count = 0;

		for (size_t i = 0; i < count; i++)
			counts[numbers[i] >> low & 255]++;

		const size_t byte = find_bucket(counts, &rank);

		for (size_t i = 0; i < count; i++) {
			const uint64_t number = numbers[i];

			if ((number >> low & 255) == byte) {
				numbers[i] = numbers[candidate_count];
				numbers[candidate_count++] = number;
			}
		}
		count = candidate_count;
	}
	return numbers[0];
}

static uint64_t get_value_at_rank(struct quantiles *quantiles, uint64_t rank)
{
	return quantiles->is_histogram ? get_bucket_midpoint(find_bucket(quantiles->numbers, &rank))
				       : select_rank(quantiles->numbers, quantiles->count, rank);
}

int64_t quantiles_get_percentile(struct quantiles *quantiles, unsigned int percent)
{
	const uint64_t hundredths = (quantiles->count - 1) * percent, fraction = hundredths % 100;
	const uint64_t below = get_value_at_rank(quantiles, hundredths / 100);
	const uint64_t step =
		fraction ? get_value_at_rank(quantiles, hundredths / 100 + 1) - below : 0;

	return (int64_t)(below + step / 100 * fraction + (step % 100 * fraction + 50) / 100);
}
