/* tracedb query: SQL from the argument, from files, from standard input or from a prompt. */
#include "base/cleanup.h"
#include "base/file.h"
#include "cli/session.h"
#include "cli/shell/parameters.h"
#include "cli/shell/shell.h"
#include "cli/shell/sql_tokens.h"
#include "store/read/queries.h"

#include <errno.h>
#include <fcntl.h>

#define SCRIPT_SIZE_MAX (64 << 20)

/* Converts SQL text from UTF-8 or UTF-16, with any line endings, to UTF-8 with LF. */
static char *decode_script(const GString *raw, GError **error)
{
	const bool utf16 =
		g_str_has_prefix(raw->str, "\xff\xfe") || g_str_has_prefix(raw->str, "\xfe\xff");
	size_t size = raw->len;
	g_autofree char *text =
		utf16 ? g_convert(raw->str, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL)
		      : g_strdup(raw->str);

	if (!text || strlen(text) != size) {
		fail(error, "not SQL text; save it as UTF-8");
		return NULL;
	}

	GString *script = g_string_sized_new(size);

	for (const char *at = text + (g_str_has_prefix(text, "\ufeff") ? 3 : 0); *at; at++) {
		if (at[0] != '\r' || at[1] != '\n')
			g_string_append_c(script, *at == '\r' ? '\n' : *at);
	}
	return g_string_free(script, false);
}

static char *read_script(const char *path, GError **error)
{
	const bool standard = !strcmp(path, "-");
	AUTO_CLOSE const int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	g_autoptr(GString) raw = fd < 0 ? NULL : file_read_all(fd, SCRIPT_SIZE_MAX, error);
	char *text = raw ? decode_script(raw, error) : NULL;

	if (fd < 0)
		fail(error, "%s", g_strerror(errno));
	if (!text)
		g_prefix_error(error, "%s: ", standard ? "standard input" : path);
	return text;
}

static void clear_script(void *script)
{
	g_free((char *)((struct script *)script)->text);
}

static bool add_file(GArray *scripts, const char *path, GError **error)
{
	const struct script script = { read_script(path, error), strcmp(path, "-") ? path : NULL };

	g_array_append_val(scripts, script);
	return script.text;
}

static bool add_argument(GArray *scripts, const char *sql, GError **error)
{
	if (!strcmp(sql, "-"))
		return add_file(scripts, sql, error);
	if (g_file_test(sql, G_FILE_TEST_IS_REGULAR))
		return fail_with_code(
			error, ERROR_USAGE,
			"'%s' is a file, not SQL; give SQL with -f, a recording with -i and "
			"a database with -d",
			sql);

	const struct script script = { g_strdup(sql) };

	g_array_append_val(scripts, script);
	return true;
}

/* Leaves `scripts` empty if the SQL is to come from the prompt. */
static bool collect_scripts(const struct invocation *call, GArray *scripts, GError **error)
{
	g_autofree const char **files = option_get_texts(call, "file");
	g_autofree const char **inputs = option_get_texts(call, "input");
	const char *sql = call->operands[0];

	if (!sql && !files[0] && !isatty(STDIN_FILENO))
		sql = "-";
	if (g_strv_contains(inputs, "-") && (!g_strcmp0(sql, "-") || g_strv_contains(files, "-")))
		return fail_with_code(error, ERROR_USAGE,
				      "standard input cannot hold both a recording and SQL");
	for (size_t i = 0; files[i]; i++) {
		if (!add_file(scripts, files[i], error))
			return false;
	}
	return !sql || add_argument(scripts, sql, error);
}

static bool run_scripts(struct shell *shell, const GArray *scripts, GError **error)
{
	bool any = false;

	for (size_t i = 0; i < scripts->len; i++) {
		const struct script *script = &g_array_index(scripts, struct script, i);

		any |= token_next(script->text).kind != TOKEN_END;
		if (!shell_run(shell, script, error))
			return false;
	}
	return any || fail_with_code(error, ERROR_USAGE, "no SQL was given");
}

static bool run_shell(struct shell *shell, const GArray *scripts, GError **error)
{
	const bool writable = option_is_set(shell->call, "write");

	authorizer_init(&shell->authorizer, shell->db, writable);

	const bool done =
		scripts->len ? run_scripts(shell, scripts, error) : shell_run_prompt(shell, error);

	authorizer_deinit(&shell->authorizer);
	if (done && writable && !sqlite3_get_autocommit(shell->db))
		return fail(
			error,
			"a transaction was left without COMMIT, so its changes were rolled back");
	return done;
}

static bool check_options(const struct invocation *call, GError **error)
{
	if (!option_is_set(call, "input"))
		return !importing_has_symbol_options(call) ||
		       fail_with_code(error, ERROR_USAGE,
				      "symbols are resolved at import, so those options need -i");
	if (option_is_set(call, "database") || option_is_set(call, "write"))
		return fail_with_code(
			error, ERROR_USAGE,
			"-i uses a temporary database, so -d and --write do not apply");
	return true;
}

static void close_file(FILE **file)
{
	g_clear_pointer(file, fclose);
}

static bool run_query(struct invocation *call, GError **error)
{
	g_autofree const char **settings = option_get_texts(call, "param");
	g_autofree const char **inputs = option_get_texts(call, "input");
	g_autoptr(GHashTable) params = params_parse(settings, error);
	g_autoptr(GArray) scripts = g_array_new(false, false, sizeof(struct script));
	CLEANUP(close_file) FILE *database_file = NULL; /* must outlive the session */
	CLEANUP(session_deinit) struct session session = { call };

	g_array_set_clear_func(scripts, clear_script);
	if (!params || !check_options(call, error) || !collect_scripts(call, scripts, error))
		return false;

	struct shell shell = { call, session_open_database(&session, inputs, error),
			       .params = params };
	bool ticks;

	if (!shell.db)
		return false;
	if (option_is_set(call, "write")) {
		database_file = fopen(call->database, "re");
		if (!database_file)
			return fail(error, "%s: %s", call->database, g_strerror(errno));
		db_admit_readers_while_waiting(shell.db, database_file);
	}
	if (!db_has_tick_timestamps(shell.db, &ticks, error))
		return false;
	shell.nanoseconds = !ticks;
	return run_shell(&shell, scripts, error);
}

static const struct cli_option query_options[] = {
	{ "file", "FILE", "run the SQL in FILE, before any SQL argument; may be repeated", 'f',
	  .completion = COMPLETE_FILE },
	{ "input", "FILE", "query this recording, without a database; may be repeated", 'i',
	  .completion = COMPLETE_FILE },
	{ "param", "NAME=VALUE", "the value of :NAME in the SQL; may be repeated", 'p' },
	{ "write", NULL, "allow changes to the database" },
	{ 0 },
};

const struct command query_command = {
	.name = "query",
	.usage = "[SQL]",
	.summary = "run SQL on the traces, or open a prompt",
	.description =
		"Without SQL or -f, statements come from standard input, or from a prompt on "
		"a terminal. In place of a statement, .tables lists the views and .schema "
		"VIEW explains the columns of one. Temporary views and tables always work.",
	.example =
		"tracedb query \"SELECT trace, event, count(*) FROM events GROUP BY 1, 2\"\n"
		"tracedb query -i perf.data \"SELECT symbol, count(*) FROM samples GROUP BY 1\"\n"
		"tracedb query '.schema samples'\n"
		"tracedb query -f slow.sql --param comm=nginx --format csv",
	.options = OPTION_GROUPS(query_options, format_options, output_options, symbol_options),
	.max_operands = 1,
	.paged = true,
	.run = run_query,
};
