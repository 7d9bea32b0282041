/* The text summary and the rows of an event diff. */
#include "analysis/diff/coverage_text.h"
#include "analysis/diff/events/event_diff.h"
#include "base/text.h"

const char *const event_cause_names[] = {
	"matched", "not-recorded", "other-process", "before-start", "after-end",
	"sampled", "lost",	   "unmatched",	    NULL,
};

static uint64_t count_by_cause(const struct event_diff *diff, int s, enum event_cause cause)
{
	uint64_t count = 0;

	for (size_t i = 0; i < diff->counts_by_type->len; i++)
		count += ((const struct event_type_counts *)diff->counts_by_type->pdata[i])
				 ->by_cause[s][cause];
	return count;
}

static uint64_t count_all_events(const struct event_diff *diff, int s)
{
	uint64_t count = 0;

	for (enum event_cause cause = 0; cause < EVENT_CAUSE_COUNT; cause++)
		count += count_by_cause(diff, s, cause);
	return count;
}

uint64_t event_diff_count_comparable(const struct event_diff *diff, int s)
{
	uint64_t count = 0;

	for (size_t i = 0; i < diff->counts_by_type->len; i++) {
		const struct event_type_counts *type_counts = diff->counts_by_type->pdata[i];
		const uint64_t *by_cause = type_counts->by_cause[s];

		if (diff->shared)
			count += by_cause[EVENT_MATCHED] + by_cause[EVENT_SAMPLED] +
				 by_cause[EVENT_UNMATCHED];
		else
			count += diff->overlapping ? type_counts->in_window[s]
						   : type_counts->counts[s];
	}
	return count;
}

static void append_outcome(GString *text, const struct event_diff *diff)
{
	const uint64_t matched = count_by_cause(diff, 0, EVENT_MATCHED);
	const uint64_t unmatched_a = count_by_cause(diff, 0, EVENT_UNMATCHED);
	const uint64_t unmatched_b = count_by_cause(diff, 1, EVENT_UNMATCHED);
	uint64_t outside = 0;

	for (int s = 0; s < 2; s++)
		outside += count_by_cause(diff, s, EVENT_BEFORE_START) +
			   count_by_cause(diff, s, EVENT_AFTER_END);

	const uint64_t others = count_all_events(diff, 0) + count_all_events(diff, 1) - matched -
				count_by_cause(diff, 1, EVENT_MATCHED) - outside - unmatched_a -
				unmatched_b;

	TEXT_APPEND_COUNTS(text, "One run, recorded twice. %u events match.\n", matched);
	if (outside)
		TEXT_APPEND_COUNTS(text, "%u more are outside the common recording window.\n",
				   outside);
	if (others)
		TEXT_APPEND_COUNTS(text, "%u more have the other causes below.\n", others);
	if (unmatched_a || unmatched_b)
		TEXT_APPEND_COUNTS(text, "Unmatched: %u in A and %u in B.\n", unmatched_a,
				   unmatched_b);
}

static void append_side(GString *text, const struct event_diff *diff, int s)
{
	const struct trace *trace = diff->sides[s].trace;

	g_string_append_printf(text, "%c: %s, ", 'A' + s, trace->name);
	TEXT_APPEND_COUNTS(text, "%u events", count_all_events(diff, s));
	if (!trace->ticks)
		g_string_append_printf(text, " in %.3f s",
				       ((double)trace->last_ts - (double)trace->first_ts) / 1e9);
	g_string_append_printf(text, " (%s", trace->format);
	coverage_append(text, &diff->sides[s].coverage);
	g_string_append(text, ")\n");
}

void event_diff_append_summary(const struct event_diff *diff, GString *text)
{
	if (!count_all_events(diff, 0) && !count_all_events(diff, 1))
		g_string_append(text, "No event of either side passes the filters.\n");
	else if (diff->shared)
		append_outcome(text, diff);
	else if (diff->overlapping)
		g_string_append(
			text,
			"The recordings overlap in time, but have no events that can be paired.\n");
	else
		g_string_append(
			text,
			"The recordings appear to be of separate runs, so only event counts are compared.\n");
	g_string_append_c(text, '\n');
	append_side(text, diff, 0);
	append_side(text, diff, 1);
	for (size_t i = 0; i < diff->counts_by_type->len; i++) {
		const struct event_type_counts *type_counts = diff->counts_by_type->pdata[i];

		if (type_counts->estimated)
			g_string_append_printf(text,
					       "%s is sampled, so its count is an estimate.\n",
					       type_counts->name);
	}
}

/* Sets `text` to an explanation such as "b: 12 before-start, 1 lost". */
static void format_explanation(GString *text, const struct event_diff *diff,
			       const struct event_type_counts *type_counts)
{
	g_string_truncate(text, 0);
	if (!diff->shared && !(type_counts->types[0] && type_counts->types[1]))
		g_string_append(text, type_counts->types[0] ? "only in a" : "only in b");
	for (int s = 0; diff->shared && s < 2; s++) {
		const size_t start = text->len;

		for (enum event_cause cause = EVENT_MATCHED + 1; cause < EVENT_CAUSE_COUNT;
		     cause++) {
			if (!type_counts->by_cause[s][cause])
				continue;
			if (text->len == start)
				g_string_append_printf(text, "%s%c: ", start ? "; " : "", "ab"[s]);
			else
				g_string_append(text, ", ");
			TEXT_APPEND_COUNTS(text, "%u ", type_counts->by_cause[s][cause]);
			g_string_append(text, event_cause_names[cause]);
		}
	}
}

bool event_diff_write_rows(const struct event_diff *diff, uint64_t limit, struct row_sink *sink,
			   GError **error)
{
	static const struct column columns[] = { { "system" },	 { "event" },	{ "a" },
						 { "b" },	 { "delta" },	{ "a_window" },
						 { "b_window" }, { "matched" }, { "explanation" } };
	g_autoptr(GString) text = g_string_new(NULL);
	bool ok = sink->begin(sink, columns, G_N_ELEMENTS(columns), error);

	for (size_t i = 0; ok && i < MIN(diff->counts_by_type->len, limit); i++) {
		const struct event_type_counts *type_counts = diff->counts_by_type->pdata[i];

		format_explanation(text, diff, type_counts);

		const struct value values[G_N_ELEMENTS(columns)] = {
			value_text(type_counts->system),
			value_text(type_counts->name),
			value_integer_or_null(true, type_counts->counts[0]),
			value_integer_or_null(true, type_counts->counts[1]),
			value_integer_or_null(true,
					      type_counts->counts[1] - type_counts->counts[0]),
			value_integer_or_null(diff->overlapping, type_counts->in_window[0]),
			value_integer_or_null(diff->overlapping, type_counts->in_window[1]),
			value_integer_or_null(diff->shared && type_counts->paired,
					      type_counts->by_cause[0][EVENT_MATCHED]),
			value_text(text->len ? text->str : NULL),
		};

		ok = sink->row(sink, values, error);
	}
	return ok;
}

bool event_diff_write_cause_rows(const struct event_diff *diff, uint32_t causes, uint64_t limit,
				 struct row_sink *sink, GError **error)
{
	static const struct column columns[] = {
		{ "system" }, { "event" }, { "cause" }, { "a" }, { "b" }
	};
	bool ok = sink->begin(sink, columns, G_N_ELEMENTS(columns), error);

	for (size_t i = 0; ok && limit && i < (size_t)diff->counts_by_type->len * EVENT_CAUSE_COUNT;
	     i++) {
		const struct event_type_counts *type_counts =
			diff->counts_by_type->pdata[i / EVENT_CAUSE_COUNT];
		const enum event_cause cause = i % EVENT_CAUSE_COUNT;
		const uint64_t a = type_counts->by_cause[0][cause],
			       b = type_counts->by_cause[1][cause];

		if (!(causes & 1U << cause) || (!a && !b))
			continue;
		ok = sink->row(sink,
			       (const struct value[]){ value_text(type_counts->system),
						       value_text(type_counts->name),
						       value_text(event_cause_names[cause]),
						       value_integer_or_null(true, a),
						       value_integer_or_null(true, b) },
			       error);
		limit--;
	}
	return ok;
}

struct listing {
	struct row_sink *sink;
	uint32_t causes;
	uint64_t remaining_rows;
};

static bool list_event(const struct scan_row *row, int s, enum event_cause cause, void *data,
		       GError **error)
{
	struct listing *listing = data;
	const int32_t tid = row->task->thread->tid;

	if (!listing->remaining_rows || !(listing->causes & 1U << cause))
		return true;
	listing->remaining_rows--;
	return listing->sink->row(
		listing->sink,
		(const struct value[]){ value_text(event_cause_names[cause]),
					value_text(s ? "b" : "a"), value_integer(row->id),
					value_integer(row->ts),
					value_integer_or_null(row->context.cpu != UNKNOWN_ID,
							      (uint64_t)row->context.cpu),
					value_integer_or_null(tid != UNKNOWN_ID, (uint64_t)tid),
					value_text(row->task->comm), value_text(row->type->name) },
		error);
}

bool event_diff_write_list_rows(const struct event_diff *diff, uint32_t causes, uint64_t limit,
				struct row_sink *sink, GError **error)
{
	const bool ticks = diff->sides[0].trace->ticks || diff->sides[1].trace->ticks;
	const struct column columns[] = {
		{ "cause" }, { "side" }, { "id" },   { "ts", ticks ? UNIT_PLAIN : UNIT_TIMESTAMP },
		{ "cpu" },   { "tid" },	 { "comm" }, { "event" }
	};
	struct listing listing = { .sink = sink, .causes = causes, .remaining_rows = limit };

	if (!sink->begin(sink, columns, G_N_ELEMENTS(columns), error))
		return false;
	if (!event_diff_visit(diff, 0, list_event, &listing, error))
		return false;
	return event_diff_visit(diff, 1, list_event, &listing, error);
}
