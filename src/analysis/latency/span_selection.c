#include "analysis/latency/span_selection.h"

#include "model/span_set.h"

const char *const latency_key_names[] = {
	"kind", "name", "comm", "pid", "tid", "cpu", "stack", NULL
};

struct span_selector {
	const struct span_selection *selection;
	struct time_window window;
	const struct span_set *enclosing_spans; /* from --during; may be NULL */
	span_row_callback *visit;
	void *state;
	struct span_counts *counts;
};

static bool is_selected(const struct span_selector *selector, const struct span_row *span)
{
	const struct span_selection *selection = selector->selection;
	const struct stored_thread *thread = span->task->thread;
	const struct span_owner owner = { .tid = thread->tid, .cpu = span->cpu };

	if (selection->only_unpaired && !(span->truncation & SPAN_WITHOUT_END))
		return false;
	if (selection->name_glob && !g_pattern_match_simple(selection->name_glob, span->name ?: ""))
		return false;
	return time_window_contains(selector->window, span->ts, true) &&
	       filter_has_task(selection->filter, thread->pid, thread->tid, span->task->comm) &&
	       filter_has_cpu(selection->filter, span->cpu) &&
	       span_set_contains(selector->enclosing_spans, owner, span->ts);
}

static void select_span(void *state, const struct span_row *span)
{
	const struct span_selector *selector = state;

	if (!is_selected(selector, span))
		return;
	selector->counts->selected++;
	selector->counts->truncated += span->truncation != SPAN_COMPLETE;
	selector->visit(selector->state, span);
}

static void select_pair(void *state, const struct span_row *span, G_GNUC_UNUSED int64_t end_id)
{
	select_span(state, span);
}

bool span_selection_visit(struct trace *trace, const struct span_selection *selection,
			  span_row_callback *visit, void *state, struct span_counts *counts,
			  GError **error)
{
	struct span_selector selector = {
		.selection = selection,
		.window = filter_get_window(selection->filter, trace->first_ts),
		.enclosing_spans = filter_get_spans(selection->filter, trace),
		.visit = visit,
		.state = state,
		.counts = counts,
	};

	if (selection->pairs)
		return event_pairs_visit(trace, selection->pairs, select_pair, &selector, error);
	return span_rows_visit(trace, selection->kind, selector.window, select_span, &selector,
			       error);
}

static struct value intern_text(struct stack_texts *stacks, const char *text)
{
	return value_text(text ? g_string_chunk_insert_const(stacks->strings, text) : NULL);
}

struct value span_row_get_key(const struct span_row *span, enum latency_key key,
			      struct stack_texts *stacks)
{
	switch (key) {
	case LATENCY_KEY_KIND:
		return intern_text(stacks, span->kind);
	case LATENCY_KEY_NAME:
		return intern_text(stacks, span->name);
	case LATENCY_KEY_COMM:
		return intern_text(stacks, span->task->comm);
	case LATENCY_KEY_PID:
		return value_from_id(span->task->thread->pid);
	case LATENCY_KEY_TID:
		return value_from_id(span->task->thread->tid);
	case LATENCY_KEY_CPU:
		return value_from_id(span->cpu);
	default:
		return value_text(stack_texts_get(stacks, span->stack_id));
	}
}
