#include "store/schema/table_spec.h"

unsigned int table_count_columns(const struct table_spec *table)
{
	return g_strv_length((char **)table->columns);
}

char *table_join_columns(const struct table_spec *table)
{
	return g_strjoinv(", ", (char **)table->columns);
}

char *table_format_select(const struct table_spec *table, const char *clauses)
{
	g_autofree char *columns = table_join_columns(table);

	return g_strdup_printf("SELECT %s FROM %s %s", columns, table->name, clauses);
}

bool table_insert(sqlite3 *db, const struct table_spec *table, const struct table_row *row,
		  GError **error)
{
	const unsigned int column_count = table_count_columns(table);
	g_autofree char *columns = table_join_columns(table);
	g_autoptr(GString) sql = g_string_new(NULL);

	g_assert(column_count <= TABLE_MAX_COLUMNS);
	g_string_printf(sql, "INSERT INTO %s (%s) VALUES (?", table->name, columns);
	for (unsigned int i = 1; i < column_count; i++)
		g_string_append(sql, ", ?");
	g_string_append_c(sql, ')');
	return db_run(db, sql->str, row->values, column_count, error);
}
