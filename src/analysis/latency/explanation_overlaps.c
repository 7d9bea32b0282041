/* Finds the spans and the runs of other threads that overlap the explained intervals. */
#include "analysis/latency/explanation.h"

#include "store/read/span_reader.h"

static struct overlap_total *find_or_add_total(GArray *totals, const struct overlap_total *key)
{
	for (size_t i = 0; i < totals->len; i++) {
		struct overlap_total *total = &g_array_index(totals, struct overlap_total, i);

		if (total->task == key->task && g_str_equal(total->kind, key->kind) &&
		    g_strcmp0(total->name, key->name) == 0)
			return total;
	}
	g_array_append_vals(totals, key, 1);
	return &g_array_index(totals, struct overlap_total, totals->len - 1);
}

static void add_overlap(struct explained_interval *item, const struct overlap_total *key,
			struct time_window window, bool is_truncated)
{
	if (window.to <= item->window.from || window.from >= item->window.to)
		return;

	const int64_t dur =
		span_set_measure_overlap(item->spans, state_interval_get_owner(&item->interval),
					 time_window_intersect(window, item->window));

	if (dur > 0)
		state_total_add(&find_or_add_total(item->overlaps, key)->total, dur, is_truncated);
}

static bool add_competing_runs(struct explained_interval *wait, struct trace *trace, GError **error)
{
	const struct filter filter = filter_from_window(wait->window);
	g_autoptr(StateReader) reader = state_reader_create(trace, &filter, READ_EACH_STATE, error);
	const struct state_interval *run;

	if (!reader)
		return false;
	while ((run = state_reader_next(reader))) {
		const struct overlap_total key = { .kind = "cpu_used_by", .task = run->task };

		if (run->state == STATE_RUNNING && run->cpu == wait->interval.cpu &&
		    run->cpu != UNKNOWN_ID)
			add_overlap(wait, &key,
				    (struct time_window){ .from = run->from, .to = run->to },
				    run->truncation);
	}
	return state_reader_finish(reader, error);
}

static const char *intern_text(struct explanation *explanation, const char *text)
{
	return text ? g_string_chunk_insert_const(explanation->strings, text) : NULL;
}

static bool is_interrupt(const struct span_row *span)
{
	return g_str_equal(span->kind, "hardirq") || g_str_equal(span->kind, "softirq");
}

static bool is_in_waker_context(const struct span_row *span, const struct waker *waker)
{
	if (span->cpu != waker->cpu || span->cpu == UNKNOWN_ID)
		return false;
	return (waker->context == WAKER_HARDIRQ && g_str_equal(span->kind, "hardirq")) ||
	       (waker->context == WAKER_SOFTIRQ && g_str_equal(span->kind, "softirq"));
}

/* `window` is that of `span`, and overlaps the interval of `item`. */
static void match_span(struct explanation *explanation, struct explained_interval *item,
		       const struct span_row *span, struct time_window window)
{
	const struct state_interval *interval = &item->interval;
	const bool is_same_thread = span->task->thread == interval->task->thread;
	const bool is_same_cpu = span->cpu == interval->cpu && span->cpu != UNKNOWN_ID;
	const bool is_truncated = span->truncation != SPAN_COMPLETE;
	const struct overlap_total key = { .kind = intern_text(explanation, span->kind),
					   .name = intern_text(explanation, span->name) };

	if (interval->state == STATE_RUNNING) {
		if ((is_same_cpu && is_interrupt(span)) ||
		    (is_same_thread && g_str_equal(span->kind, "fault")))
			add_overlap(item, &key, window, is_truncated);
	} else if (sched_state_is_blocked(interval->state)) {
		const bool contains_end = window.to >= interval->to;

		if (is_same_thread && g_str_equal(span->kind, "block"))
			add_overlap(item, &key, window, is_truncated);
		if (is_same_thread && contains_end && window.from <= interval->from &&
		    g_str_equal(span->kind, "syscall"))
			item->syscall = key.name;
		if (contains_end && !is_truncated && is_in_waker_context(span, &interval->waker))
			item->interrupt = key.name;
	}
}

static void visit_span(void *state, const struct span_row *span)
{
	struct explanation *explanation = state;
	struct time_window window = { .from = span->ts };

	if (__builtin_add_overflow(span->ts, span->dur, &window.to))
		window.to = INT64_MAX;
	explanation->trace_has_syscalls |= g_str_equal(span->kind, "syscall");
	explanation->trace_has_interrupts |= is_interrupt(span);
	explanation->trace_has_faults |= g_str_equal(span->kind, "fault");
	explanation->trace_has_block_requests |= g_str_equal(span->kind, "block");
	for (size_t i = 0; i < explanation->intervals->len; i++) {
		struct explained_interval *item =
			&g_array_index(explanation->intervals, struct explained_interval, i);

		if (window.from <= item->interval.to && window.to >= item->interval.from)
			match_span(explanation, item, span, window);
	}
}

static int compare_totals(const void *left, const void *right)
{
	const struct overlap_total *a = left, *b = right;

	return (a->total.dur < b->total.dur) - (a->total.dur > b->total.dur);
}

bool explanation_find_overlaps(struct explanation *explanation, struct trace *trace, GError **error)
{
	GArray *intervals = explanation->intervals;

	for (size_t i = 0; i < intervals->len; i++) {
		struct explained_interval *item =
			&g_array_index(intervals, struct explained_interval, i);

		item->overlaps = g_array_new(false, false, sizeof(struct overlap_total));
		if (!sched_state_is_waiting(item->interval.state))
			continue;
		if (!add_competing_runs(item, trace, error))
			return false;
	}
	/* A system call can begin at any time before the interval that it contains. */
	if (!span_rows_visit(trace, NULL, filter_get_window(NULL, trace->first_ts), visit_span,
			     explanation, error))
		return false;
	for (size_t i = 0; i < intervals->len; i++)
		g_array_sort(g_array_index(intervals, struct explained_interval, i).overlaps,
			     compare_totals);
	return true;
}
