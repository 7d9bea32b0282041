#include "store/schema/boot_map_store.h"

static const struct boot_map_range identity_range = { .first = 0, .last = UINT64_MAX };
static const struct boot_map_range empty_range = { .first = 1, .last = 0 };

static bool insert_range(sqlite3 *db, int64_t trace_id, uint32_t buffer,
			 const struct boot_map_range *range, GError **error)
{
	return db_run(
		db,
		"INSERT INTO _boot_maps (trace_id, buffer, first, last, shift) VALUES (?, ?, ?, ?, ?)",
		DB_VALUES(value_integer(trace_id), value_integer(buffer),
			  value_integer((int64_t)range->first), value_integer((int64_t)range->last),
			  value_integer((int64_t)range->shift)),
		error);
}

bool boot_map_store(sqlite3 *db, int64_t trace_id, uint32_t buffer, const struct boot_map *map,
		    GError **error)
{
	if (!map)
		return insert_range(db, trace_id, buffer, &identity_range, error);
	if (!map->ranges->len)
		return insert_range(db, trace_id, buffer, &empty_range, error);
	for (size_t i = 0; i < map->ranges->len; i++) {
		if (!insert_range(db, trace_id, buffer,
				  &g_array_index(map->ranges, struct boot_map_range, i), error))
			return false;
	}
	return true;
}

static void read_range(GPtrArray *maps, sqlite3_stmt *row)
{
	const uint8_t buffer = (uint8_t)sqlite3_column_int(row, 0);
	const struct boot_map_range range = {
		.first = sqlite3_column_int64(row, 1),
		.last = sqlite3_column_int64(row, 2),
		.shift = sqlite3_column_int64(row, 3),
	};

	if (buffer >= maps->len)
		g_ptr_array_set_size(maps, buffer + 1);
	if (!maps->pdata[buffer])
		maps->pdata[buffer] = boot_map_create();

	struct boot_map *map = maps->pdata[buffer];

	g_array_append_val(map->ranges, range);
}

GPtrArray *boot_maps_load(sqlite3 *db, int64_t trace_id, GError **error)
{
	g_autoptr(GPtrArray) maps = g_ptr_array_new_with_free_func(boot_map_destroy);
	g_autoptr(sqlite3_stmt) rows = db_prepare(
		db, "SELECT buffer, first, last, shift FROM _boot_maps WHERE trace_id = ?",
		DB_VALUES(value_integer(trace_id)), error);

	if (!rows)
		return NULL;
	while (db_step(rows))
		read_range(maps, rows);
	return db_finish(rows, error) ? g_steal_pointer(&maps) : NULL;
}
