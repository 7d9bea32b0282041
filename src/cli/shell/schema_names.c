#include "cli/shell/schema_names.h"

#include "cli/shell/sql_tokens.h"

/* A view in an untrusted database can return unlimited rows. */
#define NAMES_MAX 100000

void names_add_query(sqlite3 *db, const char *sql, const char *argument, GPtrArray *names)
{
	const struct value value = value_text(argument);
	g_autoptr(sqlite3_stmt) statement = db_prepare(db, sql, &value, argument ? 1 : 0, NULL);

	for (size_t i = 0; statement && i < NAMES_MAX && db_step(statement); i++) {
		if (db_get_text(statement, 0))
			g_ptr_array_add(names, g_strdup(db_get_text(statement, 0)));
	}
}

void names_add_views(sqlite3 *db, GPtrArray *names)
{
	static const char sql[] = {
#include "cli/shell/list_views.sql.inc"
	};

	names_add_query(db, sql, NULL, names);
}

static void names_add_columns(sqlite3 *db, const char *view, GPtrArray *names)
{
	names_add_query(db, "SELECT name FROM pragma_table_info(?)", view, names);
}

void names_add_columns_in(sqlite3 *db, const char *sql, GPtrArray *names)
{
	g_autoptr(GArray) tokens = tokenize_statement(sql);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 1; i < tokens->len; i++) {
		const struct token *token = &g_array_index(tokens, struct token, i);

		if (!token_is_name(token) || !token_is(token - 1, "FROM JOIN INTO UPDATE , ."))
			continue;

		char *name = token_get_name(token);

		if (g_hash_table_add(seen, name))
			names_add_columns(db, name, names);
	}
}

void names_add_functions(sqlite3 *db, GPtrArray *names)
{
	names_add_query(
		db,
		"SELECT DISTINCT name FROM pragma_function_list WHERE name GLOB '[a-z]*' ORDER BY 1",
		NULL, names);
}
