/* _tables.columns has one line per column: a type letter followed by the name. */
#include "store/schema/layout.h"

#include "base/text.h"
#include "store/schema/table_spec.h"

#include <inttypes.h>

static const char *const role_names[] = { "event", "call", "switch", "loss" };
static const char *const fault_names[] = { NULL, "any", "minor", "major", "user", "kernel" };
static const char type_letters[] = "iatdsb";
static const char *const type_names[] = {
	"INTEGER", "ADDRESS INTEGER", "TIMESTAMP INTEGER", "DURATION INTEGER", "TEXT", "BLOB"
};

struct fixed_column {
	const char *name;
	enum column_type type;
};

static const struct fixed_column switch_columns[] = {
	[COL_SWITCH_OUT] = { "out", COLUMN_INTEGER },
	[COL_SWITCH_PREEMPTED] = { "preempted", COLUMN_INTEGER },
	[COL_SWITCH_OTHER_PID] = { "other_pid", COLUMN_INTEGER },
	[COL_SWITCH_OTHER_TID] = { "other_tid", COLUMN_INTEGER },
};

static const struct fixed_column loss_columns[] = {
	[COL_LOSS_COUNT] = { "count", COLUMN_INTEGER },
	[COL_LOSS_SINCE] = { "since", COLUMN_TIMESTAMP },
};

static void add_fixed_columns(struct layout *layout, const struct fixed_column *columns,
			      size_t count)
{
	for (size_t i = COMMON_COLUMNS; i < count; i++)
		layout_add(layout, columns[i].name, columns[i].type);
}

static void clear_column(void *column)
{
	g_free(((struct layout_column *)column)->name);
}

static struct layout *create_empty_layout(enum table_role role, const char *system,
					  const char *event)
{
	struct layout *layout = g_new0(struct layout, 1);

	layout->role = role;
	layout->system = g_strdup(system);
	layout->event = g_strdup(event ? event : role_names[role]);
	layout->columns = g_array_new(FALSE, FALSE, sizeof(struct layout_column));
	g_array_set_clear_func(layout->columns, clear_column);
	return layout;
}

struct layout *layout_create(enum table_role role, const char *system, const char *event)
{
	struct layout *layout = create_empty_layout(role, system, event);

	layout_add(layout, "id", COLUMN_INTEGER);
	layout_add(layout, "ts", COLUMN_TIMESTAMP);
	layout_add(layout, "tid", COLUMN_INTEGER);
	layout_add(layout, "ctx", COLUMN_INTEGER);
	if (role == ROLE_SWITCH)
		add_fixed_columns(layout, switch_columns, G_N_ELEMENTS(switch_columns));
	else if (role == ROLE_LOSS)
		add_fixed_columns(layout, loss_columns, G_N_ELEMENTS(loss_columns));
	return layout;
}

void layout_destroy(struct layout *layout)
{
	if (!layout)
		return;
	g_free(layout->table);
	g_free(layout->system);
	g_free(layout->event);
	g_free(layout->view);
	g_array_unref(layout->columns);
	g_free(layout);
}

unsigned int layout_add(struct layout *layout, const char *name, enum column_type type)
{
	const struct layout_column column = { g_strdup(name), type };

	g_array_append_val(layout->columns, column);
	return layout->columns->len - 1;
}

bool layout_column_is_visible(const struct layout_column *column)
{
	return g_str_has_prefix(column->name, FIELD_PREFIX) ||
	       g_str_has_prefix(column->name, NAME_PREFIX);
}

static bool is_name_used(const struct layout *layout, const char *name)
{
	static const char *const common_names[] = {
		"id",	"trace",    "ts",    "cpu",	      "pid",	"tgid",
		"comm", "stack_id", "flags", "preempt_count", "buffer", "duplicate"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(common_names); i++) {
		if (!g_ascii_strncasecmp(name, "common_", 7) &&
		    !g_ascii_strcasecmp(name + 7, common_names[i]))
			return true;
	}
	for (size_t i = 0; i < layout->columns->len; i++) {
		const struct layout_column *column = layout_get_column(layout, i);

		if (layout_column_is_visible(column) &&
		    !g_ascii_strcasecmp(column->name + PREFIX_SIZE, name))
			return true;
	}
	return false;
}

unsigned int layout_add_visible(struct layout *layout, const char *prefix, const char *name,
				enum column_type type)
{
	g_autofree char *column_name = g_strconcat(prefix, name, NULL);

	for (unsigned int number = 2; is_name_used(layout, column_name + PREFIX_SIZE); number++) {
		g_free(column_name);
		column_name = g_strdup_printf("%s%s_%u", prefix, name, number);
	}
	return layout_add(layout, column_name, type);
}

const struct layout_column *layout_find(const struct layout *layout, const char *name)
{
	for (size_t i = 0; i < layout->columns->len; i++) {
		if (!g_ascii_strcasecmp(layout_get_column(layout, i)->name, name))
			return layout_get_column(layout, i);
	}
	return NULL;
}

const char *fault_source_get_name(enum fault_source fault)
{
	return fault_names[fault];
}

/* The signature is the SQL literals for these columns of _tables. */
#define SIGNATURE_COLUMNS "role, system, event, sampled, fault, columns"

char *layout_get_signature(const struct layout *layout)
{
	g_autoptr(GString) columns = g_string_new(NULL);
	GString *sql = g_string_new(NULL);
	const char *const texts[] = { role_names[layout->role], layout->system, layout->event };

	for (size_t i = 0; i < layout->columns->len; i++)
		g_string_append_printf(columns, "%c%s\n",
				       type_letters[layout_get_column(layout, i)->type],
				       layout_get_column(layout, i)->name);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		sql_append_literal(sql, texts[i]);
		g_string_append(sql, ", ");
	}
	g_string_append_printf(sql, "%d, ", layout->sampled);
	sql_append_literal(sql, fault_names[layout->fault]);
	g_string_append(sql, ", ");
	sql_append_literal(sql, columns->str);
	return g_string_free(sql, FALSE);
}

static void set_id(struct layout *layout, int64_t id)
{
	layout->id = id;
	layout->table = g_strdup_printf("_rows_%" PRId64, id);
}

char *layout_assign(struct layout *layout, int64_t id)
{
	g_autofree char *signature = layout_get_signature(layout);
	GString *sql = g_string_new(NULL);

	set_id(layout, id);
	g_string_printf(sql,
			"INSERT INTO _tables (id, " SIGNATURE_COLUMNS ") VALUES (%" PRId64
			", %s); CREATE TABLE %s (",
			id, signature, layout->table);
	for (size_t i = 0; i < layout->columns->len; i++) {
		g_string_append(sql, i ? ", " : "");
		sql_append_name(sql, layout_get_column(layout, i)->name);
		g_string_append_printf(sql, " %s%s", type_names[layout_get_column(layout, i)->type],
				       i == AT_ID ? " PRIMARY KEY" : "");
	}
	g_string_append(sql, ")");
	return g_string_free(sql, FALSE);
}

static struct layout *read_layout(sqlite3_stmt *row)
{
	struct layout *layout = create_empty_layout(
		text_find_index(role_names, G_N_ELEMENTS(role_names),
				db_get_text(row, COL_LAYOUT_ROLE)),
		db_get_text(row, COL_LAYOUT_SYSTEM), db_get_text(row, COL_LAYOUT_EVENT));
	g_auto(GStrv) lines = g_strsplit(
		db_get_text(row, COL_LAYOUT_COLUMNS) ? db_get_text(row, COL_LAYOUT_COLUMNS) : "",
		"\n", -1);

	set_id(layout, sqlite3_column_int64(row, COL_LAYOUT_ID));
	layout->sampled = sqlite3_column_int(row, COL_LAYOUT_SAMPLED);
	layout->fault = text_find_index(fault_names, G_N_ELEMENTS(fault_names),
					db_get_text(row, COL_LAYOUT_FAULT));
	layout->view = g_strdup(db_get_text(row, COL_LAYOUT_VIEW));
	for (char **line = lines; *line && **line; line++) {
		const char *letter = strchr(type_letters, **line);

		layout_add(layout, *line + 1, letter ? letter - type_letters : COLUMN_INTEGER);
	}
	return layout;
}

#define IS_UNUSED "NOT EXISTS (SELECT 1 FROM _kinds WHERE table_id = _tables.id)"

static GPtrArray *select_layouts(sqlite3 *db, const char *clauses, const struct value *values,
				 size_t count, GError **error)
{
	g_autoptr(GPtrArray) layouts =
		g_ptr_array_new_with_free_func((GDestroyNotify)layout_destroy);
	g_autofree char *sql = table_format_select(&layouts_spec, clauses);
	g_autoptr(sqlite3_stmt) rows = db_prepare(db, sql, values, count, error);

	if (!rows)
		return NULL;
	while (db_step(rows))
		g_ptr_array_add(layouts, read_layout(rows));
	return db_finish(rows, error) ? g_steal_pointer(&layouts) : NULL;
}

GPtrArray *layouts_load(sqlite3 *db, int64_t trace_id, GError **error)
{
	if (!trace_id)
		return select_layouts(db, "ORDER BY id", DB_NO_VALUES, error);
	return select_layouts(
		db, "WHERE id IN (SELECT table_id FROM _kinds WHERE trace_id = ?) ORDER BY id",
		DB_VALUES(value_integer(trace_id)), error);
}

GPtrArray *layouts_remove_unused(sqlite3 *db, GError **error)
{
	g_autoptr(GPtrArray) layouts =
		select_layouts(db, "WHERE " IS_UNUSED " ORDER BY id DESC", DB_NO_VALUES, error);

	if (!layouts)
		return NULL;
	if (!db_exec(db, "DELETE FROM _tables WHERE " IS_UNUSED, error))
		return NULL;
	return g_steal_pointer(&layouts);
}
