#include "store/views/view_refresh.h"

#include "base/cleanup.h"
#include "store/views/row_views.h"
#include "store/views/span_views.h"
#include "store/views/static_views.h"
#include "store/views/view_index.h"
#include "store/views/view_writer.h"

/* Each function adds built-in views to the set. */
static void (*const builders[])(struct view_set *set) = {
	static_views_add,
	span_views_add,
	row_views_add_builtin,
};

/* Names that a tracepoint's view must not shadow: built-in views and table-valued functions. */
static const char *const reserved[] = {
	"faults", "frames", "json_each", "json_tree", "jsonb_each", "jsonb_tree", "dbstat",
};

static void build_view_set(struct view_set *set, GHashTable *used_names)
{
	g_autoptr(GHashTable) reserved_names =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree const char **names =
		(const char **)g_hash_table_get_keys_as_array(used_names, NULL);

	for (size_t i = 0; names[i]; i++)
		g_hash_table_add(reserved_names, g_strdup(names[i]));
	for (size_t i = 0; i < G_N_ELEMENTS(builders); i++)
		builders[i](set);
	for (size_t i = 0; i < set->views->len; i++)
		g_hash_table_add(reserved_names,
				 g_strdup(((const struct view *)set->views->pdata[i])->name));
	for (size_t i = 0; i < G_N_ELEMENTS(reserved); i++)
		g_hash_table_add(reserved_names, g_strdup(reserved[i]));
	row_views_add_tracepoints(set, reserved_names);
}

static bool write_views(sqlite3 *db, struct view_set *set, GError **error)
{
	g_autoptr(GHashTable) used_names = view_writer_find_used_names(db, error);

	if (!used_names)
		return false;
	build_view_set(set, used_names);
	return view_writer_store_set(db, set, used_names, error);
}

/* Refreshes the views, and if `view` is not NULL, adds an index first. */
static bool refresh_views_and_indexes(sqlite3 *db, const char *view, const char *const *columns,
				      GError **error)
{
	g_autoptr(GPtrArray) layouts = layouts_load(db, 0, error);
	CLEANUP(view_set_deinit) struct view_set set;

	view_set_init(&set, layouts);
	if (!layouts)
		return false;
	if (!write_views(db, &set, error))
		return false;
	if (view && !view_index_add(db, &set, view, columns, error))
		return false;
	return view_index_apply_all(db, &set, error);
}

/* DROP TABLE scans the schema, so it comes after the views of the tables have been dropped. */
bool views_refresh(sqlite3 *db, GError **error)
{
	g_autoptr(GPtrArray) unused_layouts = layouts_remove_unused(db, error);

	if (!unused_layouts)
		return false;
	if (!refresh_views_and_indexes(db, NULL, NULL, error))
		return false;
	for (size_t i = 0; i < unused_layouts->len; i++) {
		const struct layout *layout = unused_layouts->pdata[i];
		g_autofree char *sql = g_strconcat("DROP TABLE ", layout->table, NULL);

		if (!db_exec(db, sql, error))
			return false;
	}
	return true;
}

bool views_add_index(sqlite3 *db, const char *view, const char *const *columns, GError **error)
{
	return refresh_views_and_indexes(db, view, columns, error);
}
