/* Writes and reads the table _boot_maps. */
#pragma once

#include "formats/boot_map.h"
#include "store/db.h"

/* `map` is NULL for a buffer of the current boot. */
bool boot_map_store(sqlite3 *db, int64_t trace_id, uint32_t buffer, const struct boot_map *map,
		    GError **error);

/*
 * The struct boot_map of each buffer by index, NULL for a buffer without events. The array is empty
 * for a trace without a previous boot.
 */
GPtrArray *boot_maps_load(sqlite3 *db, int64_t trace_id, GError **error);
