/*
 * _views holds the SQL of each generated view. A view whose SQL in sqlite_schema differs from it
 * was redefined by the user.
 */
#include "store/views/view_writer.h"

#include "store/views/view_ddl.h"

#define FALLBACK_PREFIX "tracedb_"

static bool report_redefined_views(sqlite3 *db, GError **error)
{
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(db,
			   "SELECT s.name FROM sqlite_schema s JOIN _views v ON v.name = s.name "
			   "WHERE s.type = 'view' AND s.sql IS NOT v.sql",
			   DB_NO_VALUES, error);

	if (!rows)
		return false;
	while (db_step(rows)) {
		const char *name = db_get_text(rows, 0);

		if (*name == '_')
			g_message("the private view %s was redefined, and is restored", name);
		else
			g_message("the view %s was redefined; it is kept, and no longer updated",
				  name);
	}
	return db_finish(rows, error);
}

/* The commands read the private views, so those remain generated whatever their SQL. */
static bool release_redefined_views(sqlite3 *db, GError **error)
{
	if (!report_redefined_views(db, error))
		return false;
	return db_exec(db,
		       "DELETE FROM _views WHERE name NOT IN ("
		       "SELECT v.name FROM sqlite_schema s JOIN _views v ON v.name = s.name "
		       "WHERE s.type = 'view' AND (s.sql = v.sql OR s.name GLOB '_*'))",
		       error);
}

GHashTable *view_writer_find_used_names(sqlite3 *db, GError **error)
{
	if (!release_redefined_views(db, error))
		return NULL;

	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(db,
			   "SELECT lower(name) FROM sqlite_schema WHERE type != 'trigger' "
			   "AND name COLLATE NOCASE NOT IN (SELECT name FROM _views)",
			   DB_NO_VALUES, error);

	if (!rows)
		return NULL;
	while (db_step(rows))
		g_hash_table_add(names, g_strdup(db_get_text(rows, 0)));
	return db_finish(rows, error) ? g_steal_pointer(&names) : NULL;
}

/* Maps the name of each built-in view that collides with a user's object to its stored name. */
static GHashTable *choose_fallback_names(const struct view_set *set, GHashTable *used_names)
{
	GHashTable *fallback_names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

	for (size_t i = 0; i < set->views->len; i++) {
		const struct view *view = set->views->pdata[i];

		if (*view->name == '_' || !g_hash_table_contains(used_names, view->name))
			continue;

		GString *name = g_string_new(view->name);

		while (g_hash_table_contains(used_names, name->str))
			g_string_prepend(name, FALLBACK_PREFIX);
		g_message("%s is a user-defined object, so the built-in view is named %s",
			  view->name, name->str);
		g_hash_table_insert(fallback_names, view->name, g_string_free(name, FALSE));
	}
	return fallback_names;
}

static const char *get_stored_name(const struct view *view, GHashTable *fallback_names)
{
	const char *fallback_name = g_hash_table_lookup(fallback_names, view->name);

	return fallback_name ? fallback_name : view->name;
}

/* If a user's object has the name of the view's dependency, a WITH clause redirects that name. */
static char *format_create_statement(const struct view *view, GHashTable *fallback_names)
{
	const char *renamed_dependency =
		view->dependency ? g_hash_table_lookup(fallback_names, view->dependency) : NULL;
	GString *sql = g_string_new("CREATE VIEW ");

	sql_append_name(sql, get_stored_name(view, fallback_names));
	if (renamed_dependency)
		g_string_append_printf(
			sql,
			" AS WITH %s AS NOT MATERIALIZED (SELECT * FROM %s) SELECT * FROM (%s\n)",
			view->dependency, renamed_dependency, view->select);
	else
		g_string_append_printf(sql, " AS %s", view->select);
	return g_strchomp(g_string_free(sql, FALSE));
}

/*
 * Returns the names of the generated views whose SQL is not in `pending_statements`, and removes
 * the SQL of the others from that set.
 */
static GPtrArray *find_stale_views(sqlite3 *db, GHashTable *pending_statements, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(db,
			   "SELECT s.name, iif(s.sql = v.sql, s.sql, '') FROM sqlite_schema s "
			   "JOIN _views v ON v.name = s.name WHERE s.type = 'view'",
			   DB_NO_VALUES, error);

	if (!rows)
		return NULL;
	while (db_step(rows)) {
		if (!g_hash_table_remove(pending_statements, db_get_text(rows, 1)))
			g_ptr_array_add(names, g_strdup(db_get_text(rows, 0)));
	}
	return db_finish(rows, error) ? g_steal_pointer(&names) : NULL;
}

static bool record_view_changes(sqlite3 *db, const GPtrArray *dropped_names,
				const GArray *definitions, GError **error)
{
	for (size_t i = 0; i < dropped_names->len; i++) {
		if (!db_run(db, "DELETE FROM _views WHERE name = ?",
			    DB_VALUES(value_text(dropped_names->pdata[i])), error))
			return false;
	}
	for (size_t i = 0; i < definitions->len; i++) {
		const struct view_definition *view =
			&g_array_index(definitions, struct view_definition, i);

		if (!db_run(db, "INSERT OR REPLACE INTO _views (name, sql) VALUES (?, ?)",
			    DB_VALUES(value_text(view->name), value_text(view->sql)), error))
			return false;
	}
	return true;
}

static bool replace_views(sqlite3 *db, const struct view_set *set, GHashTable *fallback_names,
			  GError **error)
{
	g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) pending_statements = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) definitions = g_array_new(FALSE, FALSE, sizeof(struct view_definition));

	for (size_t i = 0; i < set->views->len; i++) {
		g_ptr_array_add(statements,
				format_create_statement(set->views->pdata[i], fallback_names));
		g_hash_table_add(pending_statements, statements->pdata[i]);
	}

	g_autoptr(GPtrArray) stale_names = find_stale_views(db, pending_statements, error);

	if (!stale_names)
		return false;
	for (size_t i = 0; i < set->views->len; i++) {
		const struct view_definition definition = {
			.name = get_stored_name(set->views->pdata[i], fallback_names),
			.sql = statements->pdata[i],
		};

		if (g_hash_table_contains(pending_statements, definition.sql))
			g_array_append_val(definitions, definition);
	}
	if (!view_ddl_apply(db, stale_names, definitions, error))
		return false;
	return record_view_changes(db, stale_names, definitions, error);
}

static bool check_private_names(const struct view_set *set, GHashTable *used_names, GError **error)
{
	for (size_t i = 0; i < set->views->len; i++) {
		const struct view *view = set->views->pdata[i];

		if (*view->name == '_' && g_hash_table_contains(used_names, view->name))
			return fail(
				error,
				"%s already exists, but names that begin with an underscore are reserved; rename or drop it",
				view->name);
	}
	return true;
}

/* A tracepoint loses its short name to a second tracepoint of that name, or to a built-in view. */
static bool record_tracepoint_view(sqlite3 *db, const struct layout *layout, GError **error)
{
	g_autoptr(sqlite3_stmt) row = db_prepare(
		db, "SELECT view FROM _tables WHERE id = ? AND view = event AND view != ?",
		DB_VALUES(value_integer(layout->id), value_text(layout->view)), error);

	if (!row)
		return false;
	if (db_step(row))
		g_message("the view of the tracepoint %s:%s is now named %s", layout->system,
			  layout->event, layout->view);
	if (!db_finish(row, error))
		return false;
	return db_run(db, "UPDATE _tables SET view = ?1 WHERE id = ?2 AND view IS NOT ?1",
		      DB_VALUES(value_text(layout->view), value_integer(layout->id)), error);
}

bool view_writer_store_set(sqlite3 *db, const struct view_set *set, GHashTable *used_names,
			   GError **error)
{
	g_autoptr(GHashTable) fallback_names = choose_fallback_names(set, used_names);

	if (!check_private_names(set, used_names, error))
		return false;
	if (!replace_views(db, set, fallback_names, error))
		return false;
	for (size_t i = 0; i < set->layouts->len; i++) {
		if (!record_tracepoint_view(db, set->layouts->pdata[i], error))
			return false;
	}
	return true;
}
