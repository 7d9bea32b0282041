/* Keys that are equal for one occurrence of an event in two recordings. */
#pragma once

#include "store/read/scan.h"

/*
 * Returns the NULL-terminated names of the columns that identify an occurrence and that both types
 * have, in the order of `first`. The names are borrowed.
 */
GPtrArray *event_key_list_columns(const struct stored_type *first,
				  const struct stored_type *second);

/* Hashes all selected columns of `row` into `key`. The scan must not use read-ahead. */
uint64_t event_key_mix_columns(uint64_t key, const struct scan_row *row);

/*
 * Returns the CPU of `row` if both `types` have one, otherwise its tid: perf has no tid for a
 * thread being reaped, and a different tid in a container.
 */
uint32_t event_key_get_stream(const struct stored_type *const types[2], const struct scan_row *row);
