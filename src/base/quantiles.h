/*
 * Percentiles of non-negative numbers. They are exact while all numbers are stored, and within 0.4%
 * after conversion to a histogram. A zeroed struct is empty.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct quantiles {
	uint64_t count;
	uint64_t *numbers; /* the numbers, or the bucket counts of the histogram */
	size_t capacity;
	bool is_histogram;
};

void quantiles_deinit(struct quantiles *quantiles);

/* With `limit_memory`, converts to a histogram once the numbers reach its size, 58 KiB. */
void quantiles_add(struct quantiles *quantiles, int64_t number, bool limit_memory);

/* Interpolates between the two nearest ranks, and rounds. `count` must be nonzero. */
int64_t quantiles_get_percentile(struct quantiles *quantiles, unsigned int percent);
