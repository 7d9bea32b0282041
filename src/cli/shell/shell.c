#include "cli/shell/shell.h"

#include "base/interrupt.h"
#include "cli/shell/column_units.h"
#include "cli/shell/parameters.h"
#include "cli/shell/query_hints.h"
#include "cli/shell/sql_tokens.h"
#include "output/units.h"

struct statement_run {
	const struct script *script;
	const char *sql;
	sqlite3_stmt *statement; /* as written, which names the columns and gives their units */
	sqlite3_stmt *executed;	 /* `statement`, or an equivalent on view tables */
	const GArray *reads;
};

static bool fail_refused(const struct statement_run *step, GError **error)
{
	return sql_error_at_position(
		step->script, step->sql,
		"this would change the database; pass --write, or use CREATE TEMP for "
		"your own views and tables",
		error);
}

static bool fail_step(const struct shell *shell, const struct statement_run *step, GError **error)
{
	if (shell->authorizer.refused)
		return fail_refused(step, error);
	return sql_error_from_connection(shell->db, step->script, step->sql, error);
}

/*
 * `status` is the result of the first step, which runs earlier so that a failure prints no header.
 */
static bool write_rows(struct shell *shell, const struct statement_run *step, int status,
		       GError **error)
{
	const int count = sqlite3_column_count(step->statement);
	g_autofree struct column *columns =
		get_statement_columns(step->statement, step->reads, shell->nanoseconds);
	g_autofree struct value *values = g_new(struct value, count);
	struct row_sink *sink = invocation_begin_rows(shell->call);

	if (!sink->begin(sink, columns, count, error))
		return false;
	for (; status == SQLITE_ROW; status = sqlite3_step(step->executed)) {
		for (int i = 0; i < count; i++)
			values[i] = db_get_value(step->executed, i);
		if (!sink->row(sink, values, error))
			return false;
	}
	if (status != SQLITE_DONE)
		return fail_step(shell, step, error);
	row_writer_release(shell->call->writer);
	if (!shell->call->writer->rows && shell->call->format == FORMAT_TABLE)
		invocation_print_note(shell->call, "No rows.");
	return stream_flush(shell->call->out, error);
}

static bool execute_statement(struct shell *shell, const struct statement_run *step, GError **error)
{
	const struct token first = token_next(step->sql);

	/* The authorizer is called for VACUUM only after the target file has been opened. */
	if (!shell->authorizer.writable && token_is(&first, "VACUUM"))
		return fail_refused(step, error);
	if (!params_bind(shell->params, step->executed, step->script, step->sql, error))
		return false;

	const int status = sqlite3_step(step->executed);

	if (status != SQLITE_ROW && status != SQLITE_DONE)
		return fail_step(shell, step, error);

	const bool has_result = sqlite3_column_count(step->statement);

	if (has_result && !write_rows(shell, step, status, error))
		return false;
	query_hints_print(&(struct hint_context){
		.call = shell->call,
		.db = shell->db,
		.sql = sqlite3_sql(step->statement),
		.reads = step->reads,
		.params = shell->params,
		.nanoseconds = shell->nanoseconds,
		.has_empty_result = has_result && status == SQLITE_DONE,
	});
	return true;
}

static bool optimize_and_execute(struct shell *shell, struct statement_run *step, GError **error)
{
	sqlite3_stmt *optimized = view_shadows_prepare(&shell->shadows, &shell->authorizer,
						       step->statement, step->reads);

	step->executed = optimized ? optimized : step->statement;

	const bool executed = execute_statement(shell, step, error);

	sqlite3_finalize(optimized);
	view_shadows_drop(&shell->shadows, shell->db);
	return executed;
}

static void print_elapsed_time(const struct shell *shell, int64_t start_us)
{
	g_autoptr(GString) text = g_string_new("Took ");

	units_append_duration(text, (g_get_monotonic_time() - start_us) * 1000);
	invocation_print_note(shell->call, "%s.", text->str);
}

/* Runs the statement at `*position`, and advances `position` past it. */
static bool run_statement(struct shell *shell, const struct script *script, const char **position,
			  GError **error)
{
	const int64_t start_us = g_get_monotonic_time();
	g_autoptr(GArray) reads = column_reads_new();
	g_autoptr(sqlite3_stmt) statement = NULL;
	struct statement_run step = { script, *position, .reads = reads };

	shell->authorizer.refused = false;
	shell->authorizer.reads = reads;

	const int status = sqlite3_prepare_v2(shell->db, step.sql, -1, &statement, position);

	shell->authorizer.reads = NULL;
	step.statement = statement;
	if (status)
		return fail_step(shell, &step, error);
	if (statement && !optimize_and_execute(shell, &step, error))
		return false;
	if (shell->timer)
		print_elapsed_time(shell, start_us);
	return true;
}

bool shell_run(struct shell *shell, const struct script *script, GError **error)
{
	const char *position = token_next(script->text).start;

	for (; *position && !shell->quit; position = token_next(position).start) {
		if (!interrupt_check(error))
			return false;
		if (*position == ';') {
			position++;
		} else if (*position == '.') {
			if (!shell_run_dot(shell, script, position, error))
				return false;
			position += strcspn(position, ";\n");
		} else if (!run_statement(shell, script, &position, error)) {
			return false;
		}
	}
	return true;
}
