#include "store/write/id_ranges.h"

bool id_ranges_allocate(sqlite3 *db, struct id_range ranges[SPACE_COUNT], GError **error)
{
	for (int space = 0; space < SPACE_COUNT; space++) {
		int64_t last;

		if (!db_query_integer(
			    db,
			    "SELECT max(last) FROM (SELECT max(last) AS last FROM _ranges WHERE space = ?1 "
			    "UNION ALL SELECT last FROM _removed_ranges WHERE space = ?1)",
			    DB_VALUES(value_text(id_space_get_table(space)->name)), &last, error))
			return false;
		if (last < 0 || last > INT64_MAX / 2)
			return fail(error, "the database is damaged: its ids are out of range");
		ranges[space] = (struct id_range){ .first = last + 1, .last = last };
	}
	return true;
}

bool id_ranges_store(sqlite3 *db, int64_t trace_id, const struct id_range ranges[SPACE_COUNT],
		     enum id_space first_space, GError **error)
{
	for (enum id_space space = first_space; space < SPACE_COUNT; space++) {
		if (!db_run(db,
			    "INSERT OR REPLACE INTO _ranges (trace_id, space, first, last) VALUES (?, ?, ?, ?)",
			    DB_VALUES(value_integer(trace_id),
				      value_text(id_space_get_table(space)->name),
				      value_integer(ranges[space].first),
				      value_integer(ranges[space].last)),
			    error))
			return false;
	}
	return true;
}
