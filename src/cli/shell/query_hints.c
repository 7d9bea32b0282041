#include "cli/shell/query_hints.h"

#include "base/suggestion.h"
#include "cli/shell/column_units.h"
#include "cli/shell/comparisons.h"
#include "store/read/queries.h"

#define NSEC_PER_SEC 1000000000

/* Bounds the work for generated SQL. */
#define MAX_HINT_TOKENS 5000

/* Whether `text`, which is compared with a timestamp, is more plausible as a time for parse_ts().
 */
static bool looks_like_seconds(sqlite3 *db, const char *text)
{
	int64_t parsed;
	char *unit;
	const double number = g_ascii_strtod(text, &unit);

	if (!duration_parse(text, &parsed, NULL) || !parsed)
		return false;
	if (*unit)
		return true;
	if (db_has_trace_in_window(db, (int64_t)number, (int64_t)number))
		return false;
	return parsed % NSEC_PER_SEC ||
	       db_has_trace_in_window(db, parsed - NSEC_PER_SEC,
				      MIN(parsed, INT64_MAX - NSEC_PER_SEC) + NSEC_PER_SEC);
}

static bool print_timestamp_hint(const struct hint_context *context, const GArray *tokens,
				 const struct sql_comparison *comparison)
{
	if (!context->nanoseconds || !looks_like_seconds(context->db, comparison->constant))
		return false;
	if (get_expression_unit(context->db, tokens, context->reads, comparison->first,
				comparison->end) != UNIT_TIMESTAMP)
		return false;
	invocation_print_note(
		context->call,
		"note: timestamps are integer nanoseconds in SQL; for the time %s, write parse_ts('%s')",
		comparison->constant, comparison->constant);
	return true;
}

/* `name` is a trace's name only in a statement that reads no view but `traces`. */
static bool is_trace_column(const GArray *tokens, const struct sql_comparison *comparison)
{
	const struct token *column = comparison->end - 1;
	bool reads_traces = false;

	if (comparison->first > column || !token_is_name(column))
		return false;
	if (column != comparison->first && !token_is(column - 1, "."))
		return false;

	g_autofree char *name = token_get_name(column);

	if (strcmp(name, "name") != 0)
		return !strcmp(name, "trace") || !strcmp(name, "common_trace");
	for (size_t i = 1; i < tokens->len; i++) {
		const struct token *token = &g_array_index(tokens, struct token, i);

		if (!token_is(token - 1, "FROM JOIN"))
			continue;
		if (!token_is(token, "traces"))
			return false;
		reads_traces = true;
	}
	return reads_traces;
}

/* An attached database has traces of its own. */
static bool has_attached_database(sqlite3 *db)
{
	int64_t count = 0;

	db_query_integer(db, "SELECT count(*) FROM pragma_database_list WHERE seq > 1",
			 DB_NO_VALUES, &count, NULL);
	return count;
}

/* With rows, such as a count of 0, only a near miss is reported: the column may be the user's. */
static bool print_trace_name_hint(const struct hint_context *context, const char *name)
{
	struct suggestion suggestion = { .typed = name };
	int64_t id;

	if (!trace_find(context->db, name, &id, NULL) || id || has_attached_database(context->db))
		return false;

	g_autoptr(GPtrArray) names = trace_list_names(context->db, NULL);

	for (size_t i = 0; names && i < names->len; i++)
		suggestion_add_candidate(&suggestion, names->pdata[i]);
	if (!context->has_empty_result && !suggestion.count)
		return false;
	invocation_print_note(context->call, "note: no trace named '%s'%s", name,
			      suggestion.count ? suggestion_format(&suggestion)
					       : "; the view 'traces' lists them");
	return true;
}

void query_hints_print(const struct hint_context *context)
{
	g_autoptr(GArray) tokens = tokenize_statement(context->sql);
	bool timestamp_reported = false, name_reported = false;

	if (tokens->len > MAX_HINT_TOKENS)
		return;

	g_autoptr(GArray) comparisons = comparisons_find(tokens, context->params);

	for (size_t i = 0; i < comparisons->len; i++) {
		const struct sql_comparison *comparison =
			&g_array_index(comparisons, struct sql_comparison, i);

		if (!timestamp_reported)
			timestamp_reported = print_timestamp_hint(context, tokens, comparison);
		if (!name_reported && comparison->is_equality &&
		    is_trace_column(tokens, comparison))
			name_reported = print_trace_name_hint(context, comparison->constant);
	}
}
