#include "store/read/span_cursor.h"

bool span_cursor_init(struct span_cursor *cursor, const struct trace *trace, const char *kind,
		      GError **error)
{
	const struct id_range ids = trace->ranges[SPACE_ROWS];

	cursor->statement = db_prepare(
		trace->db,
		"SELECT s.id, end_id, ts, dur, truncation, text FROM _spans s "
		"LEFT JOIN _interval_names n ON n.id = name "
		"WHERE s.id BETWEEN ?1 AND ?2 AND kind = ?3 ORDER BY s.id",
		DB_VALUES(value_integer(ids.first), value_integer(ids.last), value_text(kind)),
		error);
	return cursor->statement;
}

void span_cursor_deinit(struct span_cursor *cursor)
{
	g_clear_pointer(&cursor->statement, sqlite3_finalize);
}

const struct stored_span *span_cursor_next(struct span_cursor *cursor)
{
	sqlite3_stmt *row = cursor->statement;

	if (!db_step(row))
		return NULL;
	cursor->span = (struct stored_span){
		.id = db_get_integer(row, 0),
		.end_id = db_get_integer(row, 1),
		.ts = db_get_integer(row, 2),
		.dur = db_get_integer(row, 3),
		.truncation = (enum span_truncation)db_get_integer(row, 4),
		.name = db_get_text(row, 5),
	};
	return &cursor->span;
}

bool span_cursor_finish(struct span_cursor *cursor, GError **error)
{
	return db_finish(cursor->statement, error);
}
