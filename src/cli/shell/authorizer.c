/* PRAGMA query_only would be simpler than an authorizer, but it forbids temporary tables too. */
#include "cli/shell/authorizer.h"

#include "base/interrupt.h"
#include "cli/shell/sql_tokens.h"

#define STEPS_BETWEEN_POLLS 1000

static bool is_read_only_pragma(const char *name, const char *argument)
{
	const struct token pragma = { TOKEN_WORD, name, strlen(name) };

	if (!argument)
		return !token_is(&pragma, "incremental_vacuum optimize wal_checkpoint");
	return token_is(&pragma,
			"analysis_limit automatic_index busy_timeout cache_size "
			"case_sensitive_like foreign_key_check foreign_key_list "
			"hard_heap_limit index_info index_list index_xinfo integrity_check "
			"mmap_size quick_check recursive_triggers soft_heap_limit table_info "
			"table_list table_xinfo temp_store threads");
}

static bool is_read_only_action(int action, const char *first, const char *second,
				const char *database)
{
	switch (action) {
	case SQLITE_ATTACH:
	case SQLITE_DETACH:
	case SQLITE_FUNCTION:
	case SQLITE_READ:
	case SQLITE_RECURSIVE:
	case SQLITE_SAVEPOINT:
	case SQLITE_SELECT:
	case SQLITE_TRANSACTION:
		return true;
	case SQLITE_PRAGMA:
		return is_read_only_pragma(first, second);
	case SQLITE_ALTER_TABLE:
		return !g_strcmp0(first, "temp");
	case SQLITE_UPDATE:
		/*
		 * The first use of json_each requests this write. Defensive mode forbids a real
		 * one.
		 */
		return !g_strcmp0(database, "temp") || !strcmp(first, "sqlite_master");
	default:
		return !g_strcmp0(database, "temp");
	}
}

static int authorize_action(void *data, int action, const char *first, const char *second,
			    const char *database, const char *view G_GNUC_UNUSED)
{
	struct authorizer *authorizer = data;

	if (action == SQLITE_READ && authorizer->reads && first && second) {
		const struct column_read read = { g_ascii_strdown(first, -1),
						  g_ascii_strdown(second, -1) };

		g_array_append_val(authorizer->reads, read);
	}
	if (authorizer->writable || is_read_only_action(action, first, second, database))
		return SQLITE_OK;
	authorizer->refused = true;
	return SQLITE_DENY;
}

static int poll_interrupt(void *data G_GNUC_UNUSED)
{
	return interrupt_get_signal();
}

void authorizer_init(struct authorizer *authorizer, sqlite3 *db, bool writable)
{
	*authorizer = (struct authorizer){ .db = db, .writable = writable };
	/*
	 * Otherwise a mistyped "column" is treated as a string literal, and gives a wrong result.
	 */
	sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
	sqlite3_set_authorizer(db, authorize_action, authorizer);
	sqlite3_progress_handler(db, STEPS_BETWEEN_POLLS, poll_interrupt, NULL);
}

void authorizer_deinit(struct authorizer *authorizer)
{
	if (!authorizer->db)
		return;
	sqlite3_set_authorizer(authorizer->db, NULL, NULL);
	sqlite3_progress_handler(authorizer->db, 0, NULL, NULL);
}

static void clear_read(void *data)
{
	const struct column_read *read = data;

	g_free(read->view);
	g_free(read->column);
}

GArray *column_reads_new(void)
{
	GArray *reads = g_array_new(false, false, sizeof(struct column_read));

	g_array_set_clear_func(reads, clear_read);
	return reads;
}
