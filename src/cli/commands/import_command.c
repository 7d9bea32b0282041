/* tracedb import */
#include "base/cleanup.h"
#include "base/interrupt.h"
#include "cli/import_support.h"
#include "import/upgrade.h"

#define MAX_PROBLEMS_SHOWN 12

static bool print_import_summary(struct invocation *call, sqlite3 *db,
				 const struct import_result *result, GError **error)
{
	g_autoptr(Trace) trace = trace_open(db, result->name, error);
	g_autoptr(GString) text = g_string_new(NULL);

	if (!trace)
		return false;
	if (result->unchanged) {
		invocation_print_note(
			call,
			"%s: already imported, so nothing changed; --replace imports it again",
			trace->name);
		return true;
	}

	const GArray *problems = trace->diagnostics.list;

	importing_append_contents(text, trace);
	for (size_t i = 0; i < MIN(problems->len, MAX_PROBLEMS_SHOWN); i++) {
		g_string_append(text, "\n  ");
		importing_append_diagnostic(text, &g_array_index(problems, struct diagnostic, i));
	}
	if (problems->len > MAX_PROBLEMS_SHOWN)
		g_string_append_printf(text, "\n  and %u more; see 'tracedb info'",
				       problems->len - MAX_PROBLEMS_SHOWN);
	invocation_print_note(call, "%s: %s", trace->name, text->str);
	return true;
}

static bool run_import(struct invocation *call, GError **error)
{
	const struct import_options options = {
		.name = option_get_text(call, "name"),
		.replace = option_is_set(call, "replace"),
		.strict = option_is_set(call, "strict"),
		.filter = &call->filter,
	};
	CLEANUP(transaction_deinit) struct transaction transaction = { 0 };

	if (options.name && (call->operand_count > 1 || !*options.name))
		return fail_with_code(error, ERROR_USAGE,
				      "--name takes a name, for one file at a time");
	interrupt_install_handlers();
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* it takes a lock for each allocation */
	if (!upgrade_begin_transaction(&transaction, call->database, DB_CREATE, error))
		return false;

	g_autoptr(GArray) results =
		importing_run(call, &transaction, call->operands, options, error);

	for (size_t i = 0; results && i < results->len; i++) {
		if (!print_import_summary(call, transaction.db,
					  &g_array_index(results, struct import_result, i), error))
			return false;
	}
	return results;
}

static const struct cli_option import_options[] = {
	{ "name", "NAME", "the trace's name (default: the file's base name)" },
	{ "replace", NULL, "replace a trace of the same name" },
	{ "strict", NULL, "fail if a recording is damaged or truncated" },
	{ 0 },
};

const struct command import_command = {
	.name = "import",
	.usage = "FILE...",
	.summary = "add perf.data and trace.dat recordings to the database",
	.description =
		"Either all files are imported or none. A FILE may be a directory from 'perf record "
		"--threads', or - for standard input. With filters, only matching events are stored.",
	.example =
		"tracedb import perf.data trace.dat\n"
		"tracedb import --kallsyms saved/kallsyms --symfs saved --name before perf.data\n"
		"perf record -g -o - make | tracedb import --name build -",
	.options = OPTION_GROUPS(import_options, symbol_options, filter_options),
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.completion = COMPLETE_FILE,
	.run = run_import,
};
