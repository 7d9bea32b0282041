/* The table of commands, and the options that they share. */
#include "cli/command.h"

#include "base/suggestion.h"

const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
#undef COMMAND
	NULL,
};

static const struct cli_option common_options[] = {
	{ "database", "FILE", "the database (default: trace.db)", 'd',
	  .completion = COMPLETE_FILE },
	{ "help", NULL, "show this help", 'h' },
	{ 0 },
};

const struct cli_option format_options[] = {
	{ "format", "FORMAT", "how to print rows", .choices = row_format_names },
	{ "wide", NULL, "do not fit the output to the terminal" },
	{ 0 },
};

const struct cli_option output_options[] = {
	{ "output", "FILE", "write to FILE in place of standard output", 'o',
	  .completion = COMPLETE_FILE },
	{ "no-pager", NULL, "do not start a pager on a terminal" },
	{ 0 },
};

const struct cli_option limit_options[] = {
	{ "limit", "N", "show only the first N rows", 'n' },
	{ 0 },
};

const struct cli_option span_options[] = {
	{ "during", "KIND[:GLOB]", "only what a thread does in its spans, such as marker:parse" },
	{ "spans-from", "TRACE", "for --during, take the spans from another trace of the run",
	  .completion = COMPLETE_TRACE_OR_FILE },
	{ 0 },
};

const struct cli_option filter_options[] = {
	[FILTER_PID] = { "pid", "LIST", "only these processes, such as 812,900-910" },
	[FILTER_TID] = { "tid", "LIST", "only these threads" },
	[FILTER_CPU] = { "cpu", "LIST", "only these CPUs, such as 0,2-3" },
	[FILTER_COMM] = { "comm", "GLOBS", "only threads with these names, such as 'kworker/*'" },
	[FILTER_EVENT] = { "event", "GLOBS", "only these events, as NAME or SYSTEM:NAME",
			   .completion = COMPLETE_EVENT },
	[FILTER_TIME] = { "time", "START,END",
			  "only this window, in seconds or as +1.5ms from the trace's start; "
			  "either end may be empty" },
	{ 0 },
};

/* A hint for a command of perf or trace-cmd that has another name in tracedb, or no equivalent. */
static const char *get_command_hint(const char *name)
{
	static const char *const advice[][2] = {
		{ "record", "; tracedb reads what 'perf record' and 'trace-cmd record' write" },
		{ "script", "; 'tracedb events' lists events" },
		{ "evlist", "; 'tracedb info' lists the event types" },
		{ "hist", "; 'tracedb stacks' shows the call tree" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(advice); i++) {
		if (!strcmp(name, advice[i][0]))
			return advice[i][1];
	}
	return NULL;
}

const struct command *command_find(const char *name, GError **error)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct command *const *command = commands; *command; command++) {
		if (!strcmp((*command)->name, name))
			return *command;
		suggestion_add_candidate(&suggestion, (*command)->name);
	}
	fail_with_code(error, ERROR_USAGE, "unknown command '%s'%s", name,
		       get_command_hint(name) ?: suggestion_format(&suggestion));
	return NULL;
}

static void add_group(GPtrArray *options, const struct cli_option *group)
{
	for (; group->name; group++)
		g_ptr_array_add(options, (void *)group);
}

GPtrArray *command_list_options(const struct command *command)
{
	GPtrArray *options = g_ptr_array_new();

	for (const struct cli_option *const *group = command->options; group && *group; group++)
		add_group(options, *group);
	add_group(options, common_options);
	return options;
}
