#include "store/views/user_objects.h"

struct user_object {
	char *type;
	char *name;
	char *table;
	char *sql;
	char *view_error; /* NULL unless it is a view that does not compile */
};

static const char user_objects_sql[] = {
#include "store/views/user_objects.sql.inc"
};

static void user_object_destroy(void *data)
{
	struct user_object *object = data;

	g_free(object->type);
	g_free(object->name);
	g_free(object->table);
	g_free(object->sql);
	g_free(object->view_error);
	g_free(object);
}

char *user_objects_find_view_error(sqlite3 *db, const char *name)
{
	g_autoptr(GString) sql = g_string_new("SELECT * FROM ");

	sql_append_name(sql, name);

	g_autoptr(sqlite3_stmt) statement = db_prepare(db, sql->str, DB_NO_VALUES, NULL);

	return statement ? NULL : g_strdup(sqlite3_errmsg(db));
}

static struct user_object *read_user_object(sqlite3_stmt *row)
{
	struct user_object *object = g_new(struct user_object, 1);

	*object = (struct user_object){
		.type = g_strdup(db_get_text(row, 0)),
		.name = g_strdup(db_get_text(row, 1)),
		.table = g_strdup(db_get_text(row, 2)),
		.sql = g_strdup(db_get_text(row, 3)),
	};
	if (!strcmp(object->type, "view"))
		object->view_error =
			user_objects_find_view_error(sqlite3_db_handle(row), object->name);
	return object;
}

GPtrArray *user_objects_list(sqlite3 *db, GError **error)
{
	g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(user_object_destroy);
	g_autoptr(sqlite3_stmt) rows = db_prepare(db, user_objects_sql, DB_NO_VALUES, error);

	if (!rows)
		return NULL;
	while (db_step(rows))
		g_ptr_array_add(objects, read_user_object(rows));
	return db_finish(rows, error) ? g_steal_pointer(&objects) : NULL;
}

/* A view that calls tracedb's SQL functions never compiles here, so the messages are compared. */
static void report_invalid_view(sqlite3 *db, const struct user_object *view)
{
	g_autofree char *view_error = user_objects_find_view_error(db, view->name);

	if (view_error && g_strcmp0(view_error, view->view_error) != 0)
		g_message("warning: the view %s is kept, but is now invalid: %s", view->name,
			  view_error);
}

static bool restore_index_or_trigger(sqlite3 *db, const struct user_object *object, GError **error)
{
	int64_t exists;

	if (!db_query_integer(db, "SELECT 1 FROM sqlite_schema WHERE type = ? AND name = ?",
			      DB_VALUES(value_text(object->type), value_text(object->name)),
			      &exists, error))
		return false;
	if (exists)
		return true;

	/* Only the first statement of the text, which is all that SQLite has validated. */
	g_autoptr(sqlite3_stmt) statement = db_prepare(db, object->sql, DB_NO_VALUES, NULL);

	if (!statement) {
		g_message("warning: the %s %s is dropped with %s; its definition was: %s",
			  object->type, object->name, object->table, object->sql);
		return true;
	}
	sqlite3_step(statement);
	if (db_finish(statement, error))
		return true;
	g_prefix_error(error, "%s %s: ", object->type, object->name);
	return false;
}

bool user_objects_restore(sqlite3 *db, const GPtrArray *objects, GError **error)
{
	for (size_t i = 0; i < objects->len; i++) {
		const struct user_object *object = objects->pdata[i];

		if (!strcmp(object->type, "view"))
			report_invalid_view(db, object);
		else if (!restore_index_or_trigger(db, object, error))
			return false;
	}
	return true;
}
