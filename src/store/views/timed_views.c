#include "store/views/timed_views.h"

static const char timed_views_sql[] = {
#include "store/views/timed_views.sql.inc"
};

static void clear_view(void *view)
{
	g_free(((struct timed_view *)view)->name);
}

GArray *timed_views_load(sqlite3 *db, const char *name, GError **error)
{
	g_autoptr(GArray) views = g_array_new(false, false, sizeof(struct timed_view));
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(db, timed_views_sql, DB_VALUES(value_text(name)), error);

	if (!rows)
		return NULL;
	g_array_set_clear_func(views, clear_view);
	while (db_step(rows)) {
		const struct timed_view view = {
			.name = g_strdup(db_get_text(rows, 0)),
			.id_type = (enum row_id_type)db_get_integer(rows, 1),
		};

		g_array_append_val(views, view);
	}
	return db_finish(rows, error) ? g_steal_pointer(&views) : NULL;
}
