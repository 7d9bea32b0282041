#include "sql/clock_functions.h"

/* Implements convert_ts(ts, from_trace, to_trace). */
static void sql_convert_ts(sqlite3_context *context, G_GNUC_UNUSED int count,
			   sqlite3_value **arguments)
{
	const int type = sqlite3_value_numeric_type(arguments[0]);
	const char *from_name = (const char *)sqlite3_value_text(arguments[1]);
	const char *to_name = (const char *)sqlite3_value_text(arguments[2]);
	g_autoptr(GError) error = NULL;

	if (type == SQLITE_NULL || !from_name || !to_name)
		return;
	if (type != SQLITE_INTEGER) {
		sqlite3_result_error(
			context, "convert_ts() takes an integer timestamp and two trace names", -1);
		return;
	}

	const struct clock_relation *relation = open_traces_get_clock_relation(
		sqlite3_user_data(context), from_name, to_name, &error);

	if (!relation)
		function_fail(context, error);
	else if (relation->method)
		sqlite3_result_int64(context, clock_relation_convert(
						      relation, sqlite3_value_int64(arguments[0])));
}

int functions_clock_register(struct open_traces *traces)
{
	return open_traces_add_function(traces, "convert_ts", 3, sql_convert_ts);
}
