#include "store/read/span_query.h"

/* The built-in view has a prefix if the user has an object named `spans`. */
static sqlite3_stmt *prepare_select(const struct trace *trace, const char *columns,
				    const char *suffix, GError **error)
{
	int64_t is_renamed;

	if (!db_query_integer(trace->db, "SELECT 1 FROM _views WHERE name = 'tracedb_spans'",
			      DB_NO_VALUES, &is_renamed, error))
		return NULL;

	g_autofree char *sql =
		g_strdup_printf("SELECT %s FROM %s WHERE id BETWEEN ?1 AND ?2 %s", columns,
				is_renamed ? "tracedb_spans" : "spans", suffix);

	return trace_prepare(trace, SPACE_ROWS, sql, error);
}

sqlite3_stmt *span_query_prepare(const struct trace *trace, const char *kind, GError **error)
{
	g_autoptr(GString) condition = g_string_new("AND kind = ");

	sql_append_literal(condition, kind);
	return prepare_select(trace, "ts, dur, tid, cpu, name", condition->str, error);
}

sqlite3_stmt *span_query_prepare_kinds(const struct trace *trace, GError **error)
{
	return prepare_select(trace, "DISTINCT kind", "ORDER BY kind", error);
}
