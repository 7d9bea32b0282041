#include "cli/import_support.h"

#include "output/terminal.h"
#include "output/units.h"
#include "symbolize/elf/perf_config.h"

#include <stdio.h>
#include <unistd.h>

#define PROGRESS_INTERVAL_US 150000
#define MAX_JOBS 1024
#define CLEAR_LINE "\r\033[K"

const struct cli_option symbol_options[] = {
	{ "kallsyms", "FILE", "the recording machine's /proc/kallsyms",
	  .completion = COMPLETE_FILE },
	{ "vmlinux", "FILE", "the recorded kernel's image, with symbols",
	  .completion = COMPLETE_FILE },
	{ "symfs", "DIR", "look for the recorded binaries under DIR first",
	  .completion = COMPLETE_DIRECTORY },
	{ "formats", "DIR", "a copy of tracefs's events directory, for a recording without formats",
	  .completion = COMPLETE_DIRECTORY },
	{ "no-inline", NULL, "omit inlined frames, files and lines" },
	{ "stitch", NULL, "complete truncated DWARF stacks from other samples" },
	{ "debuginfod", NULL, "fetch missing binaries from $DEBUGINFOD_URLS" },
	{ "jobs", "N", "threads to use (default: one for each core)", 'j' },
	{ 0 },
};

bool importing_has_symbol_options(const struct invocation *call)
{
	for (const struct cli_option *option = symbol_options; option->name; option++) {
		if (option_is_set(call, option->name) && strcmp(option->name, "jobs") != 0)
			return true;
	}
	return false;
}

struct progress_meter {
	int64_t due;
	bool shown;
};

static void show_progress(const struct import_progress *progress, void *data)
{
	struct progress_meter *progress_meter = data;

	if (g_get_monotonic_time() < progress_meter->due)
		return;

	g_autoptr(GString) line = g_string_new(CLEAR_LINE);

	terminal_append(line, progress->name, MIN(strlen(progress->name), 40));
	g_string_append(line, ": ");
	text_append_count(line, progress->records);
	g_string_append(line, " records");
	if (progress->total_bytes)
		g_string_append_printf(
			line, ", %.0f%%",
			100.0 * MIN(1.0, (double)progress->bytes / (double)progress->total_bytes));
	(void)fputs(line->str, stderr);
	*progress_meter =
		(struct progress_meter){ g_get_monotonic_time() + PROGRESS_INTERVAL_US, true };
}

GArray *importing_run(struct invocation *call, struct transaction *transaction,
		      const char *const *paths, struct import_options options, GError **error)
{
	g_autofree char *build_id_cache = perf_config_get_build_id_cache();
	struct progress_meter progress_meter = { g_get_monotonic_time() + PROGRESS_INTERVAL_US };
	int64_t jobs = g_get_num_processors();

	if (!option_get_integer(call, "jobs", 1, MAX_JOBS, &jobs, error))
		return NULL;
	options.kallsyms = option_get_text(call, "kallsyms");
	options.vmlinux = option_get_text(call, "vmlinux");
	options.formats = option_get_text(call, "formats");
	options.symbols = (struct symbol_options){
		.symfs = option_get_text(call, "symfs"),
		.build_id_cache = build_id_cache,
		.no_inline = option_is_set(call, "no-inline"),
		.debuginfod = option_is_set(call, "debuginfod"),
		.stitch = option_is_set(call, "stitch"),
		.jobs = jobs,
	};
	options.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	options.progress_data = &progress_meter;

	g_autoptr(GArray) results = import_files(transaction, paths, &options, error);
	const bool done = results && transaction_commit(transaction, error);

	if (progress_meter.shown)
		(void)fputs(CLEAR_LINE, stderr);
	return done ? g_steal_pointer(&results) : NULL;
}

void importing_append_contents(GString *text, const struct trace *trace)
{
	const uint64_t events = trace_count_rows(trace, ROLE_EVENT),
		       calls = trace_count_rows(trace, ROLE_CALL);

	if (events || !calls) {
		text_append_count(text, events);
		g_string_append_printf(text, " event%s%s", events == 1 ? "" : "s",
				       calls ? " and " : "");
	}
	if (calls) {
		text_append_count(text, calls);
		g_string_append(text, calls == 1 ? " call" : " calls");
	}
	if (trace->last_ts > trace->first_ts && !trace->ticks) {
		g_string_append(text, " over ");
		units_append_duration(text, (int64_t)((uint64_t)trace->last_ts - trace->first_ts));
	}
}

void importing_append_diagnostic(GString *text, const struct diagnostic *problem)
{
	terminal_append_text(text, problem->name);
	if (problem->count != 1 || problem->type == DIAGNOSTIC_LOST_EVENTS) {
		g_string_append(text, " (");
		text_append_count(text, problem->count);
		g_string_append_c(text, ')');
	}
	g_string_append(text, ": ");
	terminal_append_text(text, problem->detail);
}
