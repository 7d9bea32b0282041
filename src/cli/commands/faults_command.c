/* tracedb faults */
#include "analysis/diff/coverage_text.h"
#include "analysis/faults/fault_report.h"
#include "base/text.h"
#include "cli/session.h"
#include "formats/reader_table.h"
#include "output/terminal.h"

static const char *const key_names[] = { "symbol", "dso",   "region", "comm", "page", "mode",
					 "access", "stack", "pid",    "tid",  "cpu",  NULL };

static const struct cli_option own_options[] = {
	{ "by", "KEYS", "the grouping keys; symbol by default", .choices = key_names,
	  .list = true },
	{ "sort", "COLUMN", "the column to rank by; faults by default",
	  .choices = CHOICES("faults", "time") },
	{ "list", NULL, "show each fault, in order of time" },
	{ 0 },
};

static void print_heading(struct invocation *call, const struct trace *trace,
			  const struct fault_method *method, const struct fault_totals *totals)
{
	g_autoptr(GString) line = g_string_new(method->sampled ? "about " : "");

	text_append_count(line, totals->faults);
	g_string_append(line, totals->faults == 1 ? " page fault" : " page faults");
	if (!method->only_counts)
		TEXT_APPEND_COUNTS(line, ", %u in kernel mode", totals->kernel_mode);
	if (totals->with_outcome) {
		g_string_append(line, ", ");
		text_append_count(line, totals->major);
		g_string_append(line, " major");
	}
	g_string_append(line, " (");
	fault_method_append(line, trace, method);
	terminal_append(call->out->text, line->str, line->len);
	g_string_append(call->out->text, ")\n\n");
}

/* Returns how to record the data that a key's column lacks, or NULL if nothing is missing. */
static const char *get_remedy(enum fault_key key, const struct trace *trace,
			      const struct fault_totals *totals)
{
	const bool names = key == FAULT_KEY_DSO;

	if (totals->with_key[key] > (names ? totals->kernel_mode : 0) ||
	    totals->faults == (names ? totals->kernel_mode : 0))
		return NULL;
	if ((names || key == FAULT_KEY_REGION) && !trace_has_feature(trace, TRACE_MAPS))
		return reader_get_hints(trace->format)->no_maps;
	if (key == FAULT_KEY_REGION || key == FAULT_KEY_PAGE)
		return "addresses and data maps were not recorded; add -d to 'perf record'";
	if (key == FAULT_KEY_ACCESS)
		return "only the tracepoints record the access type; record with -e 'exceptions:*'";
	if (key == FAULT_KEY_STACK)
		return reader_get_hints(trace->format)->no_stacks;
	return key == FAULT_KEY_CPU ? "CPUs were not recorded; add --sample-cpu to 'perf record'"
				    : NULL;
}

static void print_remedies(struct invocation *call, const struct trace *trace,
			   const struct fault_report *report)
{
	const char *told = NULL;

	for (size_t i = 0; i < report->keys.count; i++) {
		const char *remedy = get_remedy(report->keys.list[i], trace, &report->totals);

		if (remedy && remedy != told)
			invocation_print_note(call, "%s", told = remedy);
	}
}

static bool print_report(struct invocation *call, const struct trace *trace,
			 struct fault_reader *reader, const struct fault_keys *keys, uint64_t *rows,
			 GError **error)
{
	CLEANUP(fault_report_deinit) struct fault_report report = { 0 };
	const enum fault_order order = option_get_choice(call, "sort");

	if (!fault_report_init(&report, trace, reader, keys, error))
		return false;
	if (call->format == FORMAT_TABLE && report.totals.faults)
		print_heading(call, trace, fault_reader_get_method(reader), &report.totals);
	if (!fault_report_write_rows(&report, order, call->limit, invocation_begin_rows(call),
				     error))
		return false;
	*rows = invocation_end_rows(call);
	if (order == FAULTS_BY_TIME && report.totals.faults && !report.totals.with_duration)
		invocation_print_note(
			call,
			"no fault has a duration, so rows are ranked by count; record with 'perf record -e page-faults -e minor-faults -e major-faults -c 1 -d'");
	if (!fault_reader_get_method(reader)->only_counts)
		print_remedies(call, trace, &report);
	return true;
}

static bool run_faults(struct invocation *call, GError **error)
{
	static const struct trace_requirement need = { trace_has_faults, FAULTS_WHAT,
						       FAULTS_REMEDY };
	CLEANUP(session_deinit) struct session session = { call };
	g_autofree const char **lists = option_get_texts(call, "by");
	const bool list = option_is_set(call, "list");
	uint64_t rows = 0;
	struct fault_keys keys;

	if (!options_check_exclusive(call, "list", "sort", error))
		return false;
	if (!options_check_exclusive(call, "list", "by", error) ||
	    !fault_keys_parse(&keys, *lists ? lists : CHOICES("symbol"), key_names, error))
		return false;

	struct trace *trace = session_open_trace(&session, call->operands[0], &need, error);
	g_autoptr(FaultReader) reader =
		trace ? fault_reader_create(trace, &call->filter, error) : NULL;

	if (!reader || !(list ? fault_write_list_rows(trace, reader, call->limit,
						      invocation_begin_rows(call), error)
			      : print_report(call, trace, reader, &keys, &rows, error)))
		return false;
	if (list)
		rows = invocation_end_rows(call);
	if (!rows && call->limit)
		invocation_print_note(call, "'%s' has no page faults that pass the filters",
				      trace->name);
	else if (fault_reader_get_method(reader)->only_counts)
		invocation_print_note(
			call,
			"a group read counts faults but records no locations; " FAULTS_REMEDY);
	else if (fault_reader_get_method(reader)->sampled)
		invocation_print_note(
			call,
			"%s is sampled, so each sample counts for its period; -c 1 records every fault",
			trace->name);
	return true;
}

const struct command faults_command = {
	.name = "faults",
	.usage = "[TRACE]",
	.summary = "count page faults by location, or list them",
	.description = "It reads perf's page-faults, minor-faults and major-faults, and the "
		       "exceptions tracepoints from either tool. A fault that several of these "
		       "recorded counts once; --event chooses among them.",
	.example = "tracedb faults perf.data\n"
		   "tracedb faults --by region,access\n"
		   "tracedb faults trace.dat --list --comm make",
	.options = OPTION_GROUPS(own_options, limit_options, filter_options, span_options,
				 format_options, output_options, symbol_options),
	.max_operands = 1,
	.completion = COMPLETE_TRACE_OR_FILE,
	.paged = true,
	.run = run_faults,
};
