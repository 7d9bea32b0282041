#include "cli/span_filter.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/clock_support.h"
#include "model/span_set.h"
#include "store/read/span_query.h"

static bool fail_no_spans(const struct trace *source, const char *selector, GError **error)
{
	g_autoptr(sqlite3_stmt) rows = span_query_prepare_kinds(source, error);
	g_autoptr(GString) kinds = g_string_new(NULL);

	if (!rows)
		return false;
	while (db_step(rows))
		g_string_append_printf(kinds, "%s%s", kinds->len ? ", " : "", db_get_text(rows, 0));
	if (!db_finish(rows, error))
		return false;
	if (!kinds->len)
		return fail(
			error,
			"--during: %s has no spans; name a trace of the same run with --spans-from",
			source->name);
	return fail(error, "--during: no span of %s matches '%s'; it has the kinds %s",
		    source->name, selector, kinds->str);
}

static int32_t get_id(sqlite3_stmt *row, enum span_query_column column)
{
	return db_is_null(row, column) ? UNKNOWN_ID : (int32_t)db_get_integer(row, column);
}

static void add_span(struct span_set *set, sqlite3_stmt *row, const struct clock_relation *clock)
{
	const int64_t ts = db_get_integer(row, SPAN_QUERY_TS);
	const int64_t end_ts = add_times(ts, db_get_integer(row, SPAN_QUERY_DUR));
	const struct span_owner owner = { .tid = get_id(row, SPAN_QUERY_TID),
					  .cpu = get_id(row, SPAN_QUERY_CPU) };
	const struct time_window window = { .from = clock_relation_convert(clock, ts),
					    .to = clock_relation_convert(clock, end_ts) };

	if (window.from <= window.to)
		span_set_add(set, owner, window);
}

/* `selector` is KIND or KIND:GLOB. */
static bool add_selected_spans(struct span_set *set, const struct trace *source,
			       const char *selector, const struct clock_relation *clock,
			       GError **error)
{
	const char *colon = strchrnul(selector, ':');
	g_autofree char *kind = g_strndup(selector, colon - selector);
	g_autoptr(sqlite3_stmt) rows = span_query_prepare(source, kind, error);
	uint64_t match_count = 0;

	if (!rows)
		return false;
	while (db_step(rows)) {
		const char *name = db_get_text(rows, SPAN_QUERY_NAME);

		if (*colon && !(name && glob_matches(colon + 1, name)))
			continue;
		add_span(set, rows, clock);
		match_count++;
	}
	if (!db_finish(rows, error))
		return false;
	return match_count ? true : fail_no_spans(source, selector, error);
}

bool span_filter_apply(struct invocation *call, struct trace *trace, struct trace *source,
		       GError **error)
{
	CLEANUP(clock_relation_deinit) struct clock_relation clock = { 0 };
	g_autofree const char **selectors = option_get_texts(call, "during");
	g_autoptr(SpanSet) set = span_set_create();
	g_autoptr(GString) note = g_string_new(NULL);

	if (!clock_relation_init(&clock, source, trace, error))
		return false;
	if (!clock.method)
		return fail(error, "--spans-from: %s; " CLOCK_REMEDY, clock.conflict);
	for (const char **selector = selectors; *selector; selector++) {
		if (!add_selected_spans(set, source, *selector, &clock, error))
			return false;
	}
	span_set_finish(set);
	filter_set_spans(&call->filter, trace, g_steal_pointer(&set));
	if (clock.method != CLOCK_METHOD_SAME_CLOCK) {
		clock_append_relation(note, &clock, source, trace);
		invocation_print_note(call, "%s", note->str);
	}
	return true;
}
