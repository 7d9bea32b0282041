#include "sql/view_table/source_view.h"

static void clear_column(void *data)
{
	const struct source_column *column = data;

	g_free(column->name);
	g_free(column->type);
	g_free(column->expression);
}

static void add_column(struct source_view *view, const char *name, const char *type)
{
	GString *expression = g_string_new(NULL);

	sql_append_name(expression, name);

	const struct source_column column = {
		.name = g_strdup(name),
		.type = g_strdup(type ? type : ""),
		.expression = g_string_free(expression, false),
	};

	g_array_append_val(view->columns, column);
}

static bool load_columns(struct source_view *view, GError **error)
{
	g_autoptr(sqlite3_stmt) rows =
		db_prepare(view->db, "SELECT name, type FROM pragma_table_info(?, 'main')",
			   DB_VALUES(value_text(view->name)), error);

	if (!rows)
		return false;
	while (db_step(rows))
		add_column(view, db_get_text(rows, 0), db_get_text(rows, 1));
	if (!db_finish(rows, error))
		return false;
	return view->columns->len || fail(error, "no such view: main.%s", view->name);
}

/*
 * Returns a query with two columns for each of `columns`: whether it has numeric affinity, and
 * whether it has any. The values come from the second term, and the affinities from the first.
 */
static char *format_affinity_query(const struct source_view *view, const GPtrArray *columns)
{
	g_autoptr(GString) comparisons = g_string_new(NULL);
	g_autoptr(GString) sources = g_string_new(NULL);
	g_autoptr(GString) values = g_string_new(NULL);
	GString *sql = g_string_new(NULL);

	for (size_t i = 0; i < columns->len; i++) {
		const struct source_column *column = columns->pdata[i];
		const char *separator = i ? ", " : "";

		g_string_append_printf(comparisons, "%sn%zu = '1.0', t%zu = 1", separator, i, i);
		g_string_append_printf(sources, "%s%s AS n%zu, %s AS t%zu", separator,
				       column->expression, i, column->expression, i);
		g_string_append_printf(values, "%s1, '1'", separator);
	}
	g_string_printf(sql, "SELECT %s FROM (SELECT DISTINCT %s FROM main.", comparisons->str,
			sources->str);
	sql_append_name(sql, view->name);
	g_string_append_printf(sql, " WHERE 0 UNION ALL SELECT %s)", values->str);
	return g_string_free(sql, false);
}

/* A computed column has no declared type, but may have an affinity, which no API reports. */
static bool infer_types(const struct source_view *view, const GPtrArray *columns, GError **error)
{
	g_autofree char *sql = format_affinity_query(view, columns);
	g_autoptr(sqlite3_stmt) row = db_prepare(view->db, sql, DB_NO_VALUES, error);

	if (!row)
		return false;
	if (!db_step(row))
		return db_finish(row, error);
	for (int i = 0; i < (int)columns->len; i++) {
		struct source_column *column = columns->pdata[i];
		const bool has_affinity = db_get_integer(row, 2 * i + 1);

		column->numeric = db_get_integer(row, 2 * i);
		g_free(column->type);
		column->type = g_strdup(column->numeric ? "INTEGER" : has_affinity ? "TEXT" : "");
	}
	return true;
}

static bool resolve_affinities(const struct source_view *view, GError **error)
{
	g_autoptr(GPtrArray) untyped_columns = g_ptr_array_new();

	for (size_t i = 0; i < view->columns->len; i++) {
		struct source_column *column =
			&g_array_index(view->columns, struct source_column, i);

		column->numeric = strstr(column->type, "INT") != NULL;
		if (!*column->type)
			g_ptr_array_add(untyped_columns, column);
	}
	return !untyped_columns->len || infer_types(view, untyped_columns, error);
}

static int find_column(const struct source_view *view, const char *name)
{
	for (int i = 0; i < (int)view->columns->len; i++) {
		if (!g_ascii_strcasecmp(source_view_get_column(view, i)->name, name))
			return i;
	}
	return NO_COLUMN;
}

/* Returns the index of the new column. */
static int add_hidden_column(struct source_view *view, const char *name, const char *expression)
{
	const struct source_column column = {
		.name = g_strdup(name),
		.type = g_strdup("HIDDEN BLOB"),
		.expression = g_strdup(expression),
	};

	g_array_append_val(view->columns, column);
	return (int)view->columns->len - 1;
}

/* A tracepoint may have fields named id, ts or dur. */
static void find_key_columns(struct source_view *view)
{
	const bool is_tracepoint = find_column(view, "common_ts") != NO_COLUMN;

	view->id_column = find_column(view, is_tracepoint ? "common_id" : "id");
	view->ts_column = find_column(view, is_tracepoint ? "common_ts" : "ts");
	if (is_tracepoint || find_column(view, "dur") == NO_COLUMN)
		return;
	view->end_column = add_hidden_column(view, END_COLUMN_NAME, "(ts + dur)");
	if (view->id_type == ROW_ID_UNINDEXED)
		view->identity_column = add_hidden_column(
			view, "",
			"iif(id IS NULL, printf('%s %s %s %s %s', trace, ts, dur, cpu, tid), NULL)");
}

bool source_view_init(struct source_view *view, sqlite3 *db, const char *name, GError **error)
{
	*view = (struct source_view){
		.db = db,
		.name = g_strdup(name),
		.id_type = ROW_ID_UNINDEXED,
		.columns = g_array_new(false, false, sizeof(struct source_column)),
		.id_column = NO_COLUMN,
		.ts_column = NO_COLUMN,
		.end_column = NO_COLUMN,
		.identity_column = NO_COLUMN,
	};
	g_array_set_clear_func(view->columns, clear_column);

	g_autoptr(GArray) matches = timed_views_load(db, name, error);

	if (!matches)
		return false;
	if (!load_columns(view, error))
		return false;
	/* If the view was redefined after the table was created, its columns may mean anything. */
	if (matches->len) {
		view->id_type = g_array_index(matches, struct timed_view, 0).id_type;
		find_key_columns(view);
	}
	return resolve_affinities(view, error);
}

void source_view_deinit(struct source_view *view)
{
	g_free(view->name);
	g_array_unref(view->columns);
}

char *source_view_format_declaration(const struct source_view *view)
{
	GString *sql = g_string_new("CREATE TABLE x (");

	for (int i = 0; i < (int)view->columns->len && i != view->identity_column; i++) {
		const struct source_column *column = source_view_get_column(view, i);

		g_string_append(sql, i ? ", " : "");
		sql_append_name(sql, column->name);
		g_string_append_printf(sql, " %s", column->type);
	}
	g_string_append_c(sql, ')');
	return g_string_free(sql, false);
}
