/* A failure here is not reported: the statement then runs as written, and reports its own. */
#include "cli/shell/view_shadows.h"

#include "cli/shell/interval_ends.h"
#include "cli/shell/sql_tokens.h"
#include "store/views/timed_views.h"

/* CREATE fails, as it should, if the user has a temporary object of that name. */
static void shadow_view(struct view_shadows *shadows, sqlite3 *db, const char *name)
{
	g_autoptr(GArray) views = timed_views_load(db, name, NULL);
	g_autoptr(GString) sql = g_string_new("CREATE VIRTUAL TABLE temp.");

	if (!views || !views->len)
		return;
	sql_append_name(sql, name);
	g_string_append(sql, " USING " VIEW_TABLE_MODULE);
	if (!db_exec(db, sql->str, NULL))
		return;
	if (!shadows->drop_sql)
		shadows->drop_sql = g_string_new(NULL);
	g_string_append(shadows->drop_sql, "DROP TABLE IF EXISTS temp.");
	sql_append_name(shadows->drop_sql, name);
	g_string_append_c(shadows->drop_sql, ';');
}

static void shadow_views_with_time_reads(struct view_shadows *shadows, sqlite3 *db,
					 const GArray *reads)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < reads->len; i++) {
		const struct column_read *read = &g_array_index(reads, struct column_read, i);
		const bool is_time =
			!strcmp(read->column, "ts") || !strcmp(read->column, "common_ts");

		if (is_time && *read->view != '_' && g_hash_table_add(seen, read->view))
			shadow_view(shadows, db, read->view);
	}
}

static sqlite3_stmt *prepare_and_record_reads(struct authorizer *authorizer, const char *sql,
					      GArray *reads)
{
	authorizer->reads = reads;

	sqlite3_stmt *statement = db_prepare(authorizer->db, sql, DB_NO_VALUES, NULL);

	authorizer->reads = NULL;
	return statement;
}

static sqlite3_stmt *prepare_on_view_tables(struct authorizer *authorizer, const char *sql)
{
	g_autoptr(GArray) reads = column_reads_new();
	g_autoptr(sqlite3_stmt) statement = prepare_and_record_reads(authorizer, sql, reads);
	g_autofree char *rewritten_sql = rewrite_interval_ends(sql);

	if (!statement || !rewritten_sql)
		return g_steal_pointer(&statement);

	g_autoptr(GArray) rewritten_reads = column_reads_new();
	g_autoptr(sqlite3_stmt) rewritten =
		prepare_and_record_reads(authorizer, rewritten_sql, rewritten_reads);

	if (rewritten && have_same_interval_sources(reads, rewritten_reads))
		return g_steal_pointer(&rewritten);
	return g_steal_pointer(&statement);
}

/* Whether the statement may stop reading rows that come in time order. */
static bool may_stop_early(const char *sql)
{
	struct token token = token_next(sql);

	while (token.kind != TOKEN_END && !token_is(&token, "LIMIT max"))
		token = token_next(token.start + token.size);
	return token.kind != TOKEN_END;
}

sqlite3_stmt *view_shadows_prepare(struct view_shadows *shadows, struct authorizer *authorizer,
				   sqlite3_stmt *statement, const GArray *reads)
{
	const char *sql = sqlite3_sql(statement);
	sqlite3 *db = authorizer->db;

	if (!shadows->registered)
		shadows->registered = view_table_register(db, &shadows->usage) == SQLITE_OK;
	shadows->usage = (struct view_table_usage){ 0 };
	shadow_views_with_time_reads(shadows, db, reads);

	g_autoptr(sqlite3_stmt) optimized =
		shadows->drop_sql ? prepare_on_view_tables(authorizer, sql) : NULL;
	const bool is_faster =
		shadows->usage.time_bound || (shadows->usage.time_order && may_stop_early(sql));

	authorizer->refused = false;
	if (optimized && is_faster)
		return g_steal_pointer(&optimized);
	g_clear_pointer(&optimized, sqlite3_finalize);
	view_shadows_drop(shadows, db);
	return NULL;
}

void view_shadows_drop(struct view_shadows *shadows, sqlite3 *db)
{
	if (!shadows->drop_sql)
		return;
	db_exec(db, shadows->drop_sql->str, NULL);
	g_string_free(g_steal_pointer(&shadows->drop_sql), true);
}
