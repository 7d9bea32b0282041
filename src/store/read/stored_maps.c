#include "store/read/stored_maps.h"

#define ANCESTORS_MAX 256

static GArray *get_process_maps(struct stored_maps *maps, int32_t pid)
{
	GArray *list = g_hash_table_lookup(maps->by_pid, GINT_TO_POINTER(pid));

	if (!list) {
		list = g_array_new(FALSE, FALSE, sizeof(struct stored_map));
		g_hash_table_insert(maps->by_pid, GINT_TO_POINTER(pid), list);
	}
	return list;
}

static struct stored_map read_map(sqlite3_stmt *row, struct stack_table *names)
{
	return (struct stored_map){
		.start = (uint64_t)db_get_integer(row, COL_MAPPING_START),
		.end = (uint64_t)db_get_integer(row, COL_MAPPING_END),
		.offset = (uint64_t)db_get_integer(row, COL_MAPPING_OFFSET),
		.path = stack_table_get_name(names, db_get_integer(row, COL_MAPPING_PATH)),
		.first_ts = db_get_integer(row, COL_MAPPING_FIRST_TS),
		.last_ts = db_get_integer(row, COL_MAPPING_LAST_TS),
		.forbidden = !db_is_null(row, COL_MAPPING_PROTECTION) &&
			     !db_get_integer(row, COL_MAPPING_PROTECTION),
	};
}

bool stored_maps_init(struct stored_maps *maps, const struct trace *trace,
		      struct stack_table *names, enum map_selection selection, GError **error)
{
	static const char *const conditions[] = {
		[MAPS_ALL] = "1",
		[MAPS_EXECUTABLE] = "executable",
		[MAPS_PROT_NONE] = "protection = 0",
	};
	g_autofree char *clauses = g_strconcat("WHERE id BETWEEN ?1 AND ?2 AND pid > 0 AND ",
					       conditions[selection], NULL);
	g_autofree char *sql = table_format_select(&mappings_spec, clauses);
	g_autoptr(sqlite3_stmt) rows = trace_prepare(trace, SPACE_MAPPINGS, sql, error);

	maps->by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	if (!rows)
		return false;
	while (db_step(rows)) {
		const struct stored_map map = read_map(rows, names);

		g_array_append_val(
			get_process_maps(maps, sqlite3_column_int(rows, COL_MAPPING_PID)), map);
	}
	return db_finish(rows, error);
}

void stored_maps_deinit(struct stored_maps *maps)
{
	g_clear_pointer(&maps->by_pid, g_hash_table_unref);
}

static const struct stored_map *find_process_map(const struct stored_maps *maps,
						 const struct stored_thread *thread,
						 uint64_t address, int64_t ts)
{
	const int32_t pid = thread->pid == UNKNOWN_ID ? thread->tid : thread->pid;
	const GArray *list = g_hash_table_lookup(maps->by_pid, GINT_TO_POINTER(pid));

	for (size_t i = list ? list->len : 0; i--;) {
		const struct stored_map *map = &g_array_index(list, struct stored_map, i);

		if (address >= map->start && address < map->end && ts >= map->first_ts &&
		    (!map->last_ts || ts <= map->last_ts))
			return map;
	}
	return NULL;
}

/*
 * An inherited map is stored only for the process that created it, so ancestors are searched at the
 * time of the fork.
 */
const struct stored_map *stored_maps_find(const struct stored_maps *maps,
					  const struct stored_thread *thread, uint64_t address,
					  int64_t ts)
{
	for (size_t i = 0; thread && i < ANCESTORS_MAX; i++, thread = thread->parent) {
		const struct stored_map *map = find_process_map(maps, thread, address, ts);

		if (map || (thread->exec_ts && thread->exec_ts <= ts))
			return map;
		if (thread->pid == thread->tid && thread->start_ts)
			ts = thread->start_ts;
	}
	return NULL;
}
