#include "sql/functions.h"

#include "analysis/events/trace_ksyms.h"
#include "sql/clock_functions.h"
#include "sql/conversion_functions.h"
#include "sql/event_functions.h"
#include "sql/event_pairs_table.h"
#include "sql/math_functions.h"
#include "sql/stack_functions.h"

/* Implements ksym(trace, address). */
static void sql_ksym(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
	const char *name = (const char *)sqlite3_value_text(arguments[0]);
	g_autoptr(GError) error = NULL;

	if (!name || sqlite3_value_type(arguments[1]) == SQLITE_NULL)
		return;
	if (sqlite3_value_numeric_type(arguments[1]) != SQLITE_INTEGER) {
		sqlite3_result_error(context, "ksym() takes a trace's name and an integer address",
				     -1);
		return;
	}

	struct trace *trace = open_traces_get(sqlite3_user_data(context), name, &error);
	const char *symbol;

	if (trace && trace_find_ksym(trace, sqlite3_value_int64(arguments[1]), &symbol, &error))
		sqlite3_result_text(context, symbol, -1, SQLITE_TRANSIENT);
	else
		function_fail(context, error);
}

int functions_register(sqlite3 *db)
{
	struct open_traces *traces = open_traces_create(db);
	int status = functions_math_register(db);

	if (!status)
		status = functions_conversion_register(db);
	if (!status)
		status = open_traces_add_function(traces, "ksym", 2, sql_ksym);
	if (!status)
		status = functions_stack_register(traces);
	if (!status)
		status = functions_frames_register(traces);
	if (!status)
		status = functions_events_register(traces);
	if (!status)
		status = functions_clock_register(traces);
	if (!status)
		status = functions_event_pairs_register(traces);
	open_traces_release(traces);
	return status;
}
