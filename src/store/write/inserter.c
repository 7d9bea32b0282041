/*
 * The fastest insert is INSERT ... SELECT from a virtual table: one statement inserts all of a
 * table's rows in a batch, without a bind or reset per row. The virtual table only iterates. Values
 * come from one SQL function per column, since a function call is much cheaper than reading a
 * virtual column.
 */
#include "store/write/inserter.h"

#include "base/text.h"

#define FEED "_feed"
#define CELL "_cell"
#define PREFETCH_VALUES 64

/* The position of the running statement in its batch_part. */
struct feed_position {
	const int64_t *row; /* NULL at the end */
	const uint8_t *types;
	const char *text;
	const int64_t *chunk_end;
	const struct batch_chunk *chunk;
	const struct bulk_table *table;
};

struct cell_source {
	const struct feed_position *position;
	size_t column;
};

struct inserter {
	sqlite3 *db;
	GHashTable *statements; /* the most recent statement for each key */
	struct feed_position position;
	unsigned int cell_count; /* number of columns whose SQL function is defined */
	struct cell_source cells[BATCH_MAX_COLUMNS];
};

struct feed_table {
	sqlite3_vtab base;
	struct feed_position *position;
};

static int feed_connect(sqlite3 *db, void *position, G_GNUC_UNUSED int argc,
			G_GNUC_UNUSED const char *const *argv, sqlite3_vtab **table,
			G_GNUC_UNUSED char **message)
{
	const int status = sqlite3_declare_vtab(db, "CREATE TABLE x(unused)");

	if (!status)
		*table = g_memdup2(&(struct feed_table){ .position = position },
				   sizeof(struct feed_table));
	return status;
}

static int feed_best_index(G_GNUC_UNUSED sqlite3_vtab *table,
			   G_GNUC_UNUSED sqlite3_index_info *info)
{
	return SQLITE_OK;
}

static int feed_disconnect(sqlite3_vtab *table)
{
	g_free(table);
	return SQLITE_OK;
}

static int feed_open(G_GNUC_UNUSED sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
	*cursor = g_malloc0(sizeof(**cursor));
	return SQLITE_OK;
}

static int feed_close(sqlite3_vtab_cursor *cursor)
{
	g_free(cursor);
	return SQLITE_OK;
}

static void enter_chunk(struct feed_position *position, const struct batch_chunk *chunk)
{
	position->chunk = chunk;
	position->row = chunk ? chunk->values : NULL;
	position->types = chunk ? row_get_types(position->table, chunk->values) : NULL;
	position->chunk_end = chunk ? chunk->values + chunk->used : NULL;
}

static int feed_filter(G_GNUC_UNUSED sqlite3_vtab_cursor *cursor, G_GNUC_UNUSED int plan,
		       G_GNUC_UNUSED const char *plan_text, G_GNUC_UNUSED int argc,
		       G_GNUC_UNUSED sqlite3_value **argv)
{
	return SQLITE_OK;
}

static int feed_next(sqlite3_vtab_cursor *cursor)
{
	struct feed_position *position = ((struct feed_table *)cursor->pVtab)->position;

	position->row += position->table->stride;
	/* The rows were written on another core. */
	__builtin_prefetch(position->row + PREFETCH_VALUES);
	__builtin_prefetch(position->row + PREFETCH_VALUES + 8);
	if (position->row == position->chunk_end)
		enter_chunk(position, position->chunk->next);
	else
		position->types = row_get_types(position->table, position->row);
	return SQLITE_OK;
}

static int feed_eof(sqlite3_vtab_cursor *cursor)
{
	return !((struct feed_table *)cursor->pVtab)->position->row;
}

static int feed_column(G_GNUC_UNUSED sqlite3_vtab_cursor *cursor,
		       G_GNUC_UNUSED sqlite3_context *result, G_GNUC_UNUSED int column)
{
	return SQLITE_OK;
}

static void read_cell(sqlite3_context *result, G_GNUC_UNUSED int count,
		      G_GNUC_UNUSED sqlite3_value **arguments)
{
	const struct cell_source *cell = sqlite3_user_data(result);
	const struct feed_position *position = cell->position;
	const int64_t value = position->row[cell->column];
	const uint8_t type = position->types[cell->column];

	if (type == CELL_INTEGER)
		sqlite3_result_int64(result, value);
	else if (type == CELL_TEXT)
		sqlite3_result_text(result, position->text + (value >> 32),
				    (int)(value & INT32_MAX), SQLITE_STATIC);
	else if (type == CELL_BLOB)
		sqlite3_result_blob(result, position->text + (value >> 32),
				    (int)(value & INT32_MAX), SQLITE_STATIC);
}

static const sqlite3_module feed_module = {
	.xConnect = feed_connect,
	.xBestIndex = feed_best_index,
	.xDisconnect = feed_disconnect,
	.xOpen = feed_open,
	.xClose = feed_close,
	.xFilter = feed_filter,
	.xNext = feed_next,
	.xEof = feed_eof,
	.xColumn = feed_column,
};

static void finalize_statement(void *statement)
{
	sqlite3_finalize(statement);
}

struct inserter *inserter_create(sqlite3 *db, GError **error)
{
	struct inserter *inserter = g_new0(struct inserter, 1);

	inserter->db = db;
	inserter->statements =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize_statement);
	if (!sqlite3_create_module(db, FEED, &feed_module, &inserter->position))
		return inserter;
	db_fail(db, error);
	inserter_destroy(inserter);
	return NULL;
}

/* Defines the SQL function for `column`, or removes it if `function` is NULL. */
static int define_cell_function(struct inserter *inserter, unsigned int column,
				void (*function)(sqlite3_context *, int, sqlite3_value **))
{
	g_autofree char *name = g_strdup_printf(CELL "%u", column);

	inserter->cells[column] = (struct cell_source){ &inserter->position, column };
	return sqlite3_create_function(inserter->db, name, 0, SQLITE_UTF8 | SQLITE_DIRECTONLY,
				       &inserter->cells[column], function, NULL, NULL);
}

void inserter_destroy(struct inserter *inserter)
{
	g_hash_table_unref(inserter->statements);
	while (inserter->cell_count)
		define_cell_function(inserter, --inserter->cell_count, NULL);
	sqlite3_create_module(inserter->db, FEED, NULL, NULL);
	g_free(inserter);
}

static sqlite3_stmt *get_statement(struct inserter *inserter, const char *key, const char *sql,
				   GError **error)
{
	sqlite3_stmt *statement = g_hash_table_lookup(inserter->statements, key);

	if (statement && !strcmp(sqlite3_sql(statement), sql))
		return statement;
	statement = db_prepare(inserter->db, sql, DB_NO_VALUES, error);
	if (statement)
		g_hash_table_insert(inserter->statements, g_strdup(key), statement);
	return statement;
}

/* A constant column becomes a literal, which is much cheaper than a function call. */
static void append_source(GString *sql, const struct batch_part *part, unsigned int column)
{
	const int64_t *first = part->first->values;

	if (column >= 64 || !(part->constant >> column & 1)) {
		g_string_append(sql, CELL);
		text_append_decimal(sql, column);
		g_string_append(sql, "()");
	} else if (row_get_types(part->table, first)[column] == CELL_NULL) {
		g_string_append(sql, "NULL");
	} else {
		text_append_decimal(sql, first[column]);
	}
}

/* OR ROLLBACK avoids a statement journal; a failure aborts the whole import anyway. */
static char *format_insert_sql(const struct batch_part *part)
{
	GString *sql = g_string_new("INSERT OR ROLLBACK INTO ");

	g_string_append(sql, part->table->name);
	if (part->table->column_names)
		g_string_append_printf(sql, " (%s)", part->table->column_names);
	for (unsigned int i = 0; i < part->table->columns; i++) {
		g_string_append(sql, i ? ", " : " SELECT ");
		append_source(sql, part, i);
	}
	g_string_append(sql, " FROM " FEED);
	return g_string_free(sql, FALSE);
}

static bool insert_part(struct inserter *inserter, const struct batch_part *part, GError **error)
{
	g_autofree char *create_sql = g_steal_pointer(&part->table->create_sql);
	g_autofree char *sql = format_insert_sql(part);

	if (create_sql && !db_exec(inserter->db, create_sql, error))
		return false;
	while (inserter->cell_count < part->table->columns) {
		if (define_cell_function(inserter, inserter->cell_count++, read_cell))
			return db_fail(inserter->db, error);
	}

	sqlite3_stmt *insert = get_statement(inserter, part->table->name, sql, error);

	if (!insert)
		return false;
	inserter->position.table = part->table;
	enter_chunk(&inserter->position, part->first);
	db_step(insert);
	return db_finish(insert, error);
}

static bool apply_patch(struct inserter *inserter, const struct batch_patch *patch, GError **error)
{
	g_autofree char *sql = g_strdup_printf("UPDATE OR ROLLBACK %s SET %s = ? WHERE id = ?",
					       patch->table->name, patch->column);
	sqlite3_stmt *update = get_statement(inserter, sql, sql, error);

	if (!update)
		return false;
	sqlite3_bind_int64(update, 1, patch->value);
	sqlite3_bind_int64(update, 2, patch->id);
	db_step(update);
	return db_finish(update, error);
}

bool inserter_write(struct inserter *inserter, const struct batch *batch, GError **error)
{
	inserter->position.text = batch->text->str;
	for (size_t i = 0; i < batch->parts->len; i++) {
		if (!insert_part(inserter, &g_array_index(batch->parts, struct batch_part, i),
				 error))
			return false;
	}
	for (size_t i = 0; i < batch->patches->len; i++) {
		if (!apply_patch(inserter, &g_array_index(batch->patches, struct batch_patch, i),
				 error))
			return false;
	}
	return true;
}
