/* tracedb info */
#include "analysis/trace_info.h"

#include "cli/clock_support.h"
#include "cli/session.h"
#include "output/terminal.h"
#include "output/units.h"
#include "store/schema/clock_offset_store.h"

static void append_property(GString *text, const char *label, const struct value *value,
			    enum column_unit unit)
{
	g_string_append_printf(text, "  %-14s", label);
	if (value->type == VALUE_TEXT)
		terminal_append(text, value->data, value->size);
	else
		units_append_readable(text, value, unit);
	g_string_append_c(text, '\n');
}

static bool append_clock_offsets(GString *text, const struct trace *trace, GError **error)
{
	g_autoptr(sqlite3_stmt) rows = clock_offset_store_select(trace->db, trace->id, error);

	if (!rows)
		return false;
	while (db_step(rows)) {
		g_autoptr(GString) line = g_string_new(NULL);

		clock_append_offset(line, db_get_integer(rows, CLOCK_COLUMN_OFFSET),
				    db_get_integer(rows, CLOCK_COLUMN_UNCERTAINTY),
				    db_get_text(rows, CLOCK_COLUMN_METHOD));
		g_string_append_printf(line, " to %s", db_get_text(rows, CLOCK_COLUMN_REFERENCE));

		const struct value value = value_text(line->str);

		append_property(text, "clock offset", &value, UNIT_PLAIN);
	}
	return db_finish(rows, error);
}

static bool describe_trace(struct invocation *call, const struct trace *trace, GError **error)
{
	g_autoptr(GArray) properties = info_get_properties(trace);
	const GArray *problems = trace->diagnostics.list;
	GString *text = call->out->text;

	terminal_append_text(text, trace->name);
	g_string_append(text, ": ");
	importing_append_contents(text, trace);
	g_string_append_c(text, '\n');
	for (size_t i = 0; i < properties->len; i++) {
		const struct trace_property *property =
			&g_array_index(properties, struct trace_property, i);

		append_property(text, property->name, &property->value, property->unit);
	}
	if (!append_clock_offsets(text, trace, error))
		return false;
	g_string_append_c(text, '\n');
	if (!info_write_event_types(trace, invocation_begin_rows(call), error))
		return false;
	invocation_end_rows(call);
	g_string_append(text, problems->len ? "\nProblems:\n" : "\nNo problems.\n");
	for (size_t i = 0; i < problems->len; i++) {
		g_string_append(text, "  ");
		importing_append_diagnostic(text, &g_array_index(problems, struct diagnostic, i));
		g_string_append_c(text, '\n');
	}
	return true;
}

static bool run_info(struct invocation *call, GError **error)
{
	CLEANUP(session_deinit) struct session session = { call, .quiet = true };
	g_autoptr(GPtrArray) traces = session_open_traces(&session, call->operands, NULL, error);

	if (!traces)
		return false;
	if (call->format != FORMAT_TABLE)
		return info_write_items(traces, invocation_begin_rows(call), error);
	if (traces->len == 1)
		return describe_trace(call, traces->pdata[0], error);
	return info_write_overview(traces, invocation_begin_rows(call), error);
}

const struct command info_command = {
	.name = "info",
	.usage = "[TRACE]",
	.summary = "show a trace's machine, event types and problems",
	.description = "Without TRACE, a database of several traces gets a line for each. Formats "
		       "other than table give a row for each property, event type and problem.",
	.example = "tracedb info\ntracedb info perf.data",
	.options = OPTION_GROUPS(format_options, output_options, symbol_options),
	.max_operands = 1,
	.completion = COMPLETE_TRACE_OR_FILE,
	.paged = true,
	.run = run_info,
};
