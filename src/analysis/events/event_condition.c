#include "analysis/events/event_condition.h"

#include "base/cleanup.h"
#include "base/suggestion.h"
#include "store/views/row_views.h"

struct event_condition {
	char *condition;
	GHashTable *names; /* all available column names, in lower case */
	/* names that are substrings of the condition; false positives are harmless */
	GPtrArray *used;
};

/* The views that a database would have if it held only this layout, the tracepoint's own first. */
struct layout_views {
	struct layout layout;
	GPtrArray *layouts;
	struct view_set set;
};

static void layout_views_init(struct layout_views *views, const struct layout *layout)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	views->layout = *layout;
	views->layout.view = NULL;
	views->layouts = g_ptr_array_new();
	g_ptr_array_add(views->layouts, &views->layout);
	view_set_init(&views->set, views->layouts);
	row_views_add_tracepoints(&views->set, taken);
	row_views_add_builtin(&views->set);
}

static void layout_views_deinit(struct layout_views *views)
{
	view_set_deinit(&views->set);
	g_ptr_array_unref(views->layouts);
	g_free(views->layout.view);
}

/* Returns the columns of all `views`, as const struct view_column *. */
static GPtrArray *layout_views_list_columns(const struct layout_views *views)
{
	GPtrArray *columns = g_ptr_array_new();

	for (size_t i = 0; i < views->set.views->len; i++) {
		const struct view *view = views->set.views->pdata[i];

		for (size_t j = 0; view->columns && view->layouts->len && j < view->columns->len;
		     j++)
			g_ptr_array_add(columns,
					&g_array_index(view->columns, struct view_column, j));
	}
	return columns;
}

static void add_name(struct event_condition *where, const char *lowered, const char *name)
{
	char *key = g_ascii_strdown(name, -1);

	if (g_hash_table_contains(where->names, key)) {
		g_free(key);
		return;
	}
	g_hash_table_add(where->names, key);
	if (strstr(lowered, key))
		g_ptr_array_add(where->used, key);
}

struct event_condition *event_condition_create(const char *condition, const GPtrArray *layouts)
{
	struct event_condition *where = g_new(struct event_condition, 1);
	g_autofree char *lowered = g_ascii_strdown(condition, -1);

	where->condition = g_strdup(condition);
	where->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	where->used = g_ptr_array_new();
	add_name(where, lowered, "text");
	for (size_t i = 0; i < layouts->len; i++) {
		CLEANUP(layout_views_deinit) struct layout_views views;

		layout_views_init(&views, layouts->pdata[i]);

		g_autoptr(GPtrArray) columns = layout_views_list_columns(&views);

		for (size_t j = 0; j < columns->len; j++)
			add_name(where, lowered,
				 ((const struct view_column *)columns->pdata[j])->name);
	}
	return where;
}

void event_condition_destroy(struct event_condition *where)
{
	if (!where)
		return;
	g_ptr_array_unref(where->used);
	g_hash_table_unref(where->names);
	g_free(where->condition);
	g_free(where);
}

static void append_value(GString *sql, const struct layout *layout, const GPtrArray *columns,
			 const char *name)
{
	for (size_t i = 0; i < columns->len; i++) {
		const struct view_column *column = columns->pdata[i];

		if (!g_ascii_strcasecmp(column->name, name) &&
		    layout_find(layout, view_column_get_source(column))) {
			view_column_append(sql, column, "r");
			return;
		}
	}
	if (!strcmp(name, "text"))
		g_string_append(sql, "event_text(r.id)");
	else
		sql_append_literal(sql, !strcmp(name, "system")	 ? layout->system
					: !strcmp(name, "event") ? layout->event
								 : NULL);
}

struct scan_condition event_condition_bind_layout(const struct event_condition *where,
						  const struct layout *layout)
{
	CLEANUP(layout_views_deinit) struct layout_views views;
	GString *sql = g_string_new(NULL);

	layout_views_init(&views, layout);

	g_autoptr(GPtrArray) columns = layout_views_list_columns(&views);

	for (size_t i = 0; i < where->used->len; i++) {
		g_string_append(sql, ", ");
		append_value(sql, layout, columns, where->used->pdata[i]);
		g_string_append(sql, " AS ");
		sql_append_name(sql, where->used->pdata[i]);
	}
	return (struct scan_condition){ .names = g_string_free(sql, FALSE),
					.test = where->condition };
}

void event_condition_explain_error(const struct event_condition *where, GError **error)
{
	static const char missing[] = "no such column: ";

	if (!error || !error_has_code(*error, ERROR_FAILED))
		return;

	g_autoptr(GError) cause = g_steal_pointer(error);
	struct suggestion suggestion = { 0 };
	GHashTableIter names;

	g_hash_table_iter_init(&names, where->names);
	if (g_str_has_prefix(cause->message, missing))
		suggestion.typed = cause->message + strlen(missing);
	for (void *name; suggestion.typed && g_hash_table_iter_next(&names, &name, NULL);)
		suggestion_add_candidate(&suggestion, name);
	fail_with_code(error, ERROR_USAGE, "--where: %s%s", cause->message,
		       suggestion_format(&suggestion));
}
