#include "sql/view_table/view_table.h"

#include "sql/open_traces.h"
#include "sql/view_table/view_scan.h"
#include "sql/virtual_table.h"

#include <xxhash.h>

struct view_table {
	sqlite3_vtab base;
	struct source_view view;
	struct view_table_usage *usage;
	unsigned int plan_count; /* gives each plan its own idxNum */
	size_t cursor_count;
	/*
	 * From idxNum to struct view_scan. A correlated subquery opens a new cursor for each run,
	 * before it closes the previous one, so scans are kept for as long as any cursor is open.
	 */
	GHashTable *idle_scans;
};

struct view_cursor {
	sqlite3_vtab_cursor base;
	int plan_number;
	struct view_scan *scan;
	bool has_row;
};

static struct view_table *get_table(const struct view_cursor *cursor)
{
	return (struct view_table *)cursor->base.pVtab;
}

static int disconnect_table(sqlite3_vtab *base)
{
	struct view_table *table = (struct view_table *)base;

	g_hash_table_unref(table->idle_scans);
	source_view_deinit(&table->view);
	g_free(table);
	return SQLITE_OK;
}

static bool declare_table(struct view_table *table, sqlite3 *db, const char *name, GError **error)
{
	if (!source_view_init(&table->view, db, name, error))
		return false;

	g_autofree char *declaration = source_view_format_declaration(&table->view);

	if (sqlite3_declare_vtab(db, declaration))
		return db_fail(db, error);
	return true;
}

/* `arguments` are the names of the module, the schema and the table. */
static int connect_table(sqlite3 *db, void *usage, G_GNUC_UNUSED int count,
			 const char *const *arguments, sqlite3_vtab **result, char **message)
{
	if (strcmp(arguments[1], "temp") != 0) {
		*message = sqlite3_mprintf("a %s table must be in the temp schema", arguments[0]);
		return SQLITE_ERROR;
	}

	struct view_table *table = g_new0(struct view_table, 1);
	g_autoptr(GError) error = NULL;

	table->usage = usage;
	table->idle_scans =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)view_scan_destroy);
	if (!declare_table(table, db, arguments[2], &error)) {
		*message = sqlite3_mprintf("%s", error->message);
		disconnect_table(&table->base);
		return SQLITE_ERROR;
	}
	*result = &table->base;
	return SQLITE_OK;
}

/* If xCreate were xConnect, the module's own name would be a table. */
static int create_table(sqlite3 *db, void *usage, int count, const char *const *arguments,
			sqlite3_vtab **result, char **message)
{
	return connect_table(db, usage, count, arguments, result, message);
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
	struct view_table *table = (struct view_table *)base;
	struct view_plan plan;

	view_plan_choose(&plan, &table->view, info);
	info->idxNum = (int)(table->plan_count++ & INT_MAX);
	if (table->usage) {
		table->usage->time_bound |= view_plan_select_time_bounds(&plan) != 0;
		table->usage->time_order |= plan.order == ORDER_BY_TIME;
	}
	return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
	((struct view_table *)table)->cursor_count++;
	*result = g_malloc0(sizeof(struct view_cursor));
	return SQLITE_OK;
}

static void release_scan(struct view_cursor *cursor)
{
	if (cursor->scan)
		g_hash_table_insert(get_table(cursor)->idle_scans,
				    GINT_TO_POINTER(cursor->plan_number),
				    g_steal_pointer(&cursor->scan));
}

static void acquire_scan(struct view_cursor *cursor, int plan_number, const char *plan_text)
{
	struct view_table *table = get_table(cursor);
	void *scan = NULL;

	release_scan(cursor);
	g_hash_table_steal_extended(table->idle_scans, GINT_TO_POINTER(plan_number), NULL, &scan);
	cursor->scan = scan ? scan : view_scan_create(&table->view, plan_text);
	cursor->plan_number = plan_number;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct view_cursor *cursor = (struct view_cursor *)base;
	struct view_table *table = get_table(cursor);

	release_scan(cursor);
	table->cursor_count--;
	if (!table->cursor_count)
		g_hash_table_remove_all(table->idle_scans);
	g_free(cursor);
	return SQLITE_OK;
}

static int report_error(const struct view_cursor *cursor, const GError *error)
{
	virtual_table_fail(cursor->base.pVtab, error->message);
	return error->code == ERROR_INTERRUPTED ? SQLITE_INTERRUPT : SQLITE_ERROR;
}

static int step_cursor(sqlite3_vtab_cursor *base)
{
	struct view_cursor *cursor = (struct view_cursor *)base;
	g_autoptr(GError) error = NULL;

	cursor->has_row = view_scan_step(cursor->scan, &error);
	return error ? report_error(cursor, error) : SQLITE_OK;
}

static int start_cursor(sqlite3_vtab_cursor *base, int plan_number, const char *plan_text,
			G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
	struct view_cursor *cursor = (struct view_cursor *)base;
	g_autoptr(GError) error = NULL;

	if (!cursor->scan || cursor->plan_number != plan_number)
		acquire_scan(cursor, plan_number, plan_text);
	if (!view_scan_start(cursor->scan, arguments, &error))
		return report_error(cursor, error);
	return step_cursor(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	return !((struct view_cursor *)base)->has_row;
}

static int return_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct value value = view_scan_get_value(((struct view_cursor *)base)->scan, column);

	if (value.type == VALUE_BLOB)
		sqlite3_result_blob64(context, value.data, value.size, SQLITE_TRANSIENT);
	else
		function_return(context, value);
	return SQLITE_OK;
}

/* SQLite identifies rows by it in a RIGHT JOIN, and among the terms of an OR. */
static int get_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	const struct view_cursor *cursor = (struct view_cursor *)base;
	const struct source_view *view = &get_table(cursor)->view;
	const struct value id = view_scan_get_value(cursor->scan, view->id_column);
	const struct value identity = view_scan_get_value(cursor->scan, view->identity_column);
	g_autoptr(GError) error = NULL;

	if (id.type == VALUE_INTEGER) {
		*rowid = id.integer;
	} else if (identity.type == VALUE_TEXT) {
		*rowid = (int64_t)XXH3_64bits(identity.data, identity.size) | INT64_MIN;
	} else {
		fail(&error, "the view %s has no id; query main.%s", view->name, view->name);
		return report_error(cursor, error);
	}
	return SQLITE_OK;
}

int view_table_register(sqlite3 *db, struct view_table_usage *usage)
{
	static const sqlite3_module module = {
		.xCreate = create_table,
		.xConnect = connect_table,
		.xBestIndex = choose_plan,
		.xDisconnect = disconnect_table,
		.xDestroy = disconnect_table,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = start_cursor,
		.xNext = step_cursor,
		.xEof = is_at_end,
		.xColumn = return_column,
		.xRowid = get_rowid,
	};

	return sqlite3_create_module(db, VIEW_TABLE_MODULE, &module, usage);
}
