/*
 * A row view is a UNION ALL of stored columns, inside a SELECT that looks up names by subqueries.
 * SQLite then skips the tables that a filter on `event` excludes, and evaluates only the columns
 * that a query uses, which it would not do with joins.
 */
#include "store/views/view_set.h"

#define UNION_TERMS 400

static void view_destroy(void *data)
{
	struct view *view = data;

	g_free(view->name);
	g_free(view->select);
	if (view->layouts) {
		g_ptr_array_unref(view->layouts);
		g_array_unref(view->columns);
	}
	g_free(view);
}

void view_set_init(struct view_set *set, const GPtrArray *layouts)
{
	*set = (struct view_set){ layouts, g_ptr_array_new_with_free_func(view_destroy) };
}

void view_set_deinit(struct view_set *set)
{
	g_ptr_array_unref(set->views);
}

struct view *view_set_add(struct view_set *set, const char *name, const char *select)
{
	struct view *view = g_new0(struct view, 1);

	view->name = g_strdup(name);
	view->select = g_strdup(select);
	g_ptr_array_add(set->views, view);
	return view;
}

GPtrArray *view_set_select_layouts(const struct view_set *set, enum table_role role,
				   const char *system, const char *event)
{
	GPtrArray *selected = g_ptr_array_new();

	for (size_t i = 0; i < set->layouts->len; i++) {
		struct layout *layout = set->layouts->pdata[i];

		if (layout->role == role && (!system || !g_strcmp0(system, layout->system)) &&
		    (!event || !strcmp(event, layout->event)))
			g_ptr_array_add(selected, layout);
	}
	return selected;
}

void sql_append_union(GString *sql, const GPtrArray *selects)
{
	const bool nested = selects->len > UNION_TERMS;

	for (size_t i = 0; i < selects->len; i++) {
		const bool opens = nested && i % UNION_TERMS == 0;

		g_string_append(sql, opens && i ? ")" : "");
		g_string_append(sql, i ? "\nUNION ALL " : "");
		g_string_append(sql, opens ? "SELECT * FROM (" : "");
		g_string_append(sql, selects->pdata[i]);
	}
	g_string_append(sql, nested ? ")" : "");
}

void view_column_append(GString *sql, const struct view_column *column, const char *alias)
{
	const char *lookup = column->lookup ? column->lookup : "%s";

	for (const char *placeholder; (placeholder = strstr(lookup, "%s"));
	     lookup = placeholder + 2) {
		g_string_append_len(sql, lookup, placeholder - lookup);
		if (alias)
			g_string_append_printf(sql, "%s.", alias);
		sql_append_name(sql, view_column_get_source(column));
	}
	g_string_append(sql, lookup);
}

static const struct layout_column *find_column_in_layouts(const GPtrArray *layouts,
							  const char *name)
{
	const struct layout_column *column = NULL;

	for (size_t i = 0; i < layouts->len && !column; i++)
		column = layout_find(layouts->pdata[i], name);
	return column;
}

/* The terms of a union must agree on affinity for SQLite to merge it into the query. */
static void append_source(GString *sql, const struct layout *layout, const char *source,
			  const struct layout_column *typed_column)
{
	if (!layout || !layout_find(layout, source)) {
		if (layout && (!strcmp(source, "system") || !strcmp(source, "event")))
			sql_append_literal(sql, *source == 's' ? layout->system : layout->event);
		else if (!typed_column)
			g_string_append(sql, "NULL");
		else
			g_string_append_printf(sql, "CAST(NULL AS %s)",
					       typed_column->type == COLUMN_TEXT   ? "TEXT"
					       : typed_column->type == COLUMN_BLOB ? "BLOB"
										   : "INTEGER");
		g_string_append(sql, " AS ");
	}
	sql_append_name(sql, source);
}

/* Returns a SELECT without rows if `layout` is NULL. */
static char *format_union_term(const struct layout *layout, const GPtrArray *sources,
			       const GPtrArray *types)
{
	GString *sql = g_string_new("SELECT ");

	for (size_t i = 0; i < sources->len; i++) {
		g_string_append(sql, i ? ", " : "");
		append_source(sql, layout, sources->pdata[i], types->pdata[i]);
	}
	g_string_append_printf(sql, layout ? " FROM %s" : " WHERE %s",
			       layout ? layout->table : "0");
	/* A call is derived from records, so no view shows its duplicates. */
	if (layout && layout->role == ROLE_CALL)
		g_string_append(sql, " WHERE ctx >= 0");
	return g_string_free(sql, FALSE);
}

static void append_terms(GString *sql, const GPtrArray *layouts, const struct view_column *columns,
			 size_t count)
{
	g_autoptr(GPtrArray) sources = g_ptr_array_new();
	g_autoptr(GPtrArray) types = g_ptr_array_new();
	g_autoptr(GPtrArray) terms = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < count; i++) {
		const char *source = view_column_get_source(&columns[i]);

		if (g_ptr_array_find_with_equal_func(sources, source, g_str_equal, NULL))
			continue;
		g_ptr_array_add(sources, (char *)source);
		g_ptr_array_add(types, (void *)find_column_in_layouts(layouts, source));
	}
	for (size_t i = 0; i < MAX(layouts->len, 1); i++)
		g_ptr_array_add(terms, format_union_term(layouts->len ? layouts->pdata[i] : NULL,
							 sources, types));
	sql_append_union(sql, terms);
}

void sql_append_rows(GString *sql, const GPtrArray *layouts, const struct view_column *columns,
		     size_t count)
{
	g_string_append(sql, "SELECT");
	for (size_t i = 0; i < count; i++) {
		g_string_append(sql, i ? ",\n\t" : "\n\t");
		view_column_append(sql, &columns[i], "r");
		g_string_append(sql, " AS ");
		sql_append_name(sql, columns[i].name);
	}
	g_string_append(sql, "\nFROM (");
	append_terms(sql, layouts, columns, count);
	g_string_append(sql, ") r");
}

void view_set_add_rows(struct view_set *set, const char *name, GPtrArray *layouts,
		       const struct view_column *columns, size_t count)
{
	g_autoptr(GString) sql = g_string_new(NULL);

	sql_append_rows(sql, layouts, columns, count);

	struct view *view = view_set_add(set, name, sql->str);

	view->layouts = g_ptr_array_ref(layouts);
	view->columns =
		g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(*columns)), columns, count);
}
