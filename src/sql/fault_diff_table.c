#include "sql/fault_diff_table.h"

#include "analysis/diff/faults/fault_diff_rows.h"
#include "sql/virtual_table.h"

#define ID_COLUMN 2
#define FIRST_ARGUMENT_COLUMN DIFF_FAULT_COLUMNS

struct diff_vtab {
	sqlite3_vtab base;
	sqlite3 *db;
};

/* The cursor caches its diff, since a join repeats the scan for every outer row. */
struct diff_cursor {
	sqlite3_vtab_cursor base;
	struct trace *traces[2];
	struct fault_diff *diff;
	size_t index; /* index into A's faults followed by B's */
	size_t end;
	struct value values[DIFF_FAULT_COLUMNS];
};

static int connect_table(sqlite3 *db, G_GNUC_UNUSED void *data, G_GNUC_UNUSED int count,
			 G_GNUC_UNUSED const char *const *arguments, sqlite3_vtab **result,
			 G_GNUC_UNUSED char **message)
{
	static const char *const types[] = { [UNIT_PLAIN] = "",
					     [UNIT_ADDRESS] = "ADDRESS INTEGER",
					     [UNIT_TIMESTAMP] = "TIMESTAMP INTEGER" };
	g_autoptr(GString) sql = g_string_new("CREATE TABLE x(");
	struct column columns[DIFF_FAULT_COLUMNS];

	diff_fault_get_columns(NULL, columns);
	for (size_t i = 0; i < DIFF_FAULT_COLUMNS; i++)
		g_string_append_printf(sql, "%s %s, ", columns[i].name,
				       g_str_has_suffix(columns[i].name, "id")
					       ? "INTEGER"
					       : types[columns[i].unit]);
	g_string_append(sql, "trace_a HIDDEN, trace_b HIDDEN)");

	const int status = sqlite3_declare_vtab(db, sql->str);

	if (!status)
		*result = g_memdup2(&(struct diff_vtab){ .db = db }, sizeof(struct diff_vtab));
	return status;
}

/* Passes the two trace names to xFilter, and the id if the query constrains it. */
static int choose_index(sqlite3_vtab *table, sqlite3_index_info *info)
{
	bool given[2] = { false, false }, usable[3] = { false, false, false };

	for (int i = 0; i < info->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
		const int slot = constraint->iColumn == ID_COLUMN
					 ? 2
					 : constraint->iColumn - FIRST_ARGUMENT_COLUMN;

		if (slot < 0 || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ || usable[slot])
			continue;
		if (slot < 2)
			given[slot] = true;
		usable[slot] = constraint->usable;
		if (constraint->usable)
			info->aConstraintUsage[i] =
				(struct sqlite3_index_constraint_usage){ slot + 1, slot < 2 };
	}
	if (!given[0] || !given[1])
		return virtual_table_fail(table, "fault_diff() takes the names of two traces");
	info->estimatedRows = usable[2] ? 1 : 1000000;
	info->estimatedCost = (double)info->estimatedRows;
	return usable[0] && usable[1] ? SQLITE_OK : SQLITE_CONSTRAINT;
}

static int open_cursor(G_GNUC_UNUSED sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
	*result = g_malloc0(sizeof(struct diff_cursor));
	return SQLITE_OK;
}

static void clear_diff(struct diff_cursor *cursor)
{
	g_clear_pointer(&cursor->diff, fault_diff_destroy);
	g_clear_pointer(&cursor->traces[0], trace_close);
	g_clear_pointer(&cursor->traces[1], trace_close);
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	clear_diff((struct diff_cursor *)base);
	g_free(base);
	return SQLITE_OK;
}

static bool load_diff(struct diff_cursor *cursor, sqlite3_value **arguments, GError **error)
{
	sqlite3 *db = ((const struct diff_vtab *)cursor->base.pVtab)->db;
	const char *a = (const char *)sqlite3_value_text(arguments[0]) ?: "";
	const char *b = (const char *)sqlite3_value_text(arguments[1]) ?: "";

	if (cursor->diff && !strcmp(a, cursor->traces[0]->name) &&
	    !strcmp(b, cursor->traces[1]->name))
		return true;
	clear_diff(cursor);
	cursor->traces[0] = trace_open(db, a, error);
	cursor->traces[1] = cursor->traces[0] ? trace_open(db, b, error) : NULL;
	if (cursor->traces[1])
		cursor->diff = fault_diff_create(cursor->traces[0], cursor->traces[1], NULL, error);
	return cursor->diff;
}

/* Ids increase within a side. They occur on both sides only if a trace is compared with itself. */
static void narrow_to_id(struct diff_cursor *cursor, int64_t id)
{
	const struct diff_side *sides = cursor->diff->sides;
	const int side = !id_range_contains(sides[0].trace->ranges[SPACE_ROWS], id);
	size_t low = 0, high = sides[side].count;

	if (sides[0].trace->id == sides[1].trace->id)
		return;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (sides[side].faults[middle].fault.id < id)
			low = middle + 1;
		else
			high = middle;
	}
	cursor->index = low + (side ? sides[0].count : 0);
	cursor->end = MIN(cursor->end, cursor->index + 1);
}

static int is_past_end(sqlite3_vtab_cursor *base)
{
	return ((const struct diff_cursor *)base)->index >= ((const struct diff_cursor *)base)->end;
}

static int fetch_row(struct diff_cursor *cursor)
{
	const size_t a_count = cursor->diff->sides[0].count;

	if (!is_past_end(&cursor->base))
		diff_fault_get_values(cursor->diff, cursor->index >= a_count,
				      cursor->index - (cursor->index >= a_count ? a_count : 0),
				      cursor->values);
	return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, G_GNUC_UNUSED int number,
		      G_GNUC_UNUSED const char *text, int count, sqlite3_value **arguments)
{
	struct diff_cursor *cursor = (struct diff_cursor *)base;
	g_autoptr(GError) error = NULL;

	if (!load_diff(cursor, arguments, &error))
		return virtual_table_fail(base->pVtab, error->message);
	cursor->index = 0;
	cursor->end = cursor->diff->sides[0].count + cursor->diff->sides[1].count;
	if (count > 2)
		narrow_to_id(cursor, sqlite3_value_int64(arguments[2]));
	return fetch_row(cursor);
}

static int advance_cursor(sqlite3_vtab_cursor *base)
{
	((struct diff_cursor *)base)->index++;
	return fetch_row((struct diff_cursor *)base);
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct diff_cursor *cursor = (const struct diff_cursor *)base;
	const struct value value =
		column < FIRST_ARGUMENT_COLUMN
			? cursor->values[column]
			: value_text(cursor->traces[column - FIRST_ARGUMENT_COLUMN]->name);

	if (value.type == VALUE_INTEGER)
		sqlite3_result_int64(context, value.integer);
	else if (value.type == VALUE_TEXT)
		sqlite3_result_text(context, value.data, (int)value.size, SQLITE_TRANSIENT);
	return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	*rowid = (sqlite3_int64)((const struct diff_cursor *)base)->index;
	return SQLITE_OK;
}

int fault_diff_register(sqlite3 *db)
{
	static const sqlite3_module module = {
		.xConnect = connect_table,
		.xBestIndex = choose_index,
		.xDisconnect = virtual_table_free,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = start_scan,
		.xNext = advance_cursor,
		.xEof = is_past_end,
		.xColumn = read_column,
		.xRowid = read_rowid,
	};

	return sqlite3_create_module(db, "fault_diff", &module, NULL);
}
