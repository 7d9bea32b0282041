#include "store/views/view_index.h"

#include "base/suggestion.h"

#include <inttypes.h>
#include <xxhash.h>

static const struct view *find_view(const struct view_set *set, const char *name, GError **error)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < set->views->len; i++) {
		const struct view *view = set->views->pdata[i];

		if (!view->layouts)
			continue;
		if (!g_ascii_strcasecmp(view->name, name))
			return view;
		suggestion_add_candidate(&suggestion, view->name);
	}
	fail(error, "'%s' is not events, samples, calls, switches, faults or a tracepoint's view%s",
	     name, suggestion_format(&suggestion));
	return NULL;
}

/* A column cannot be indexed if it is looked up in another table, or is constant within a table. */
static bool is_indexable(const struct view_column *column)
{
	const char *source = view_column_get_source(column);

	return (!column->lookup || column->indexable_lookup) && strcmp(source, "system") != 0 &&
	       strcmp(source, "event") != 0;
}

static const struct view_column *find_column(const struct view *view, const char *name,
					     GError **error)
{
	struct suggestion suggestion = { .typed = name };
	g_autoptr(GString) indexable_names = g_string_new(NULL);
	const struct view_column *found = NULL;

	for (size_t i = 0; i < view->columns->len; i++) {
		const struct view_column *column =
			&g_array_index(view->columns, struct view_column, i);

		if (!g_ascii_strcasecmp(column->name, name))
			found = column;
		if (is_indexable(column))
			g_string_append_printf(indexable_names, "%s%s",
					       indexable_names->len ? ", " : "", column->name);
		suggestion_add_candidate(&suggestion, column->name);
	}
	if (found && is_indexable(found))
		return found;
	if (found)
		fail(error,
		     "%s.%s is not stored in each row, so it cannot be indexed; these can: %s",
		     view->name, found->name, indexable_names->str);
	else
		fail(error, "%s has no column '%s'%s", view->name, name,
		     suggestion_format(&suggestion));
	return NULL;
}

bool view_index_add(sqlite3 *db, const struct view_set *set, const char *name,
		    const char *const *columns, GError **error)
{
	const struct view *view = find_view(set, name, error);

	if (!view)
		return false;
	for (size_t i = 0; columns[i]; i++) {
		if (!find_column(view, columns[i], error))
			return false;
	}

	g_autofree char *lines = g_strjoinv("\n", (char **)columns);

	return db_run(db, "INSERT OR IGNORE INTO _indexes (view, columns) VALUES (?, ?)",
		      DB_VALUES(value_text(view->name), value_text(lines)), error);
}

/* Indexes the longest prefix of `names` that the table has. */
static void append_index(GString *sql, const struct view *view, const struct layout *layout,
			 char **names)
{
	g_autoptr(GString) terms = g_string_new(NULL);

	for (; *names; names++) {
		const struct view_column *column = find_column(view, *names, NULL);

		if (!column)
			break;

		struct view_column stored_column = *column;

		if (view->get_table_column)
			stored_column.source =
				view->get_table_column(layout, view_column_get_source(column));
		if (!layout_find(layout, view_column_get_source(&stored_column)))
			break;
		g_string_append(terms, terms->len ? ", " : "");
		view_column_append(terms, &stored_column, NULL);
	}
	if (terms->len)
		g_string_append_printf(sql,
				       "CREATE INDEX IF NOT EXISTS %s_%016" PRIx64 " ON %s (%s);",
				       layout->table, (uint64_t)XXH3_64bits(terms->str, terms->len),
				       layout->table, terms->str);
}

bool view_index_apply_all(sqlite3 *db, const struct view_set *set, GError **error)
{
	g_autoptr(GString) sql = g_string_new(NULL);
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(db, "SELECT view, columns FROM _indexes", DB_NO_VALUES, error);

	while (rows && db_step(rows)) {
		const struct view *view = find_view(set, db_get_text(rows, 0), NULL);
		g_auto(GStrv) names = g_strsplit(db_get_text(rows, 1), "\n", -1);

		for (size_t i = 0; view && i < view->layouts->len; i++)
			append_index(sql, view, view->layouts->pdata[i], names);
	}
	return rows && db_finish(rows, error) && db_exec(db, sql->str, error);
}
