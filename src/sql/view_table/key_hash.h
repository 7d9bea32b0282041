/* Hashes the values of a join key. */
#pragma once

#include "base/rows.h"

/* Adds `value` to `hash`, which starts at 0. Values that are equal under any affinity hash alike.
 */
uint64_t key_hash_add(uint64_t hash, struct value value);
