/*
 * A thread is in one fault at a time, so a completion can only be that of its last fault. This
 * does not use the pairer: an outcome remains known where a loss or an import filter prevents a
 * duration, and a fault without a completion has no span, since it may have failed at once.
 */
#include "import/trackers/fault_completions.h"

struct completion_state {
	struct fault_writer *writer;
	const struct fault_type *begin_type;
	GHashTable *open_faults; /* struct stored_thread to struct span_event */
};

static bool may_be_equal(int64_t a, int64_t b)
{
	return a == b || a == SPAN_NO_VALUE || b == SPAN_NO_VALUE;
}

static bool is_same_location(const struct span_event *begin, const struct span_event *end)
{
	return may_be_equal(begin->values[FAULT_VALUE_IP], end->values[FAULT_VALUE_IP]) &&
	       may_be_equal(begin->values[FAULT_VALUE_ADDRESS], end->values[FAULT_VALUE_ADDRESS]);
}

static bool has_address(const struct span_event *event)
{
	return event->values[FAULT_VALUE_ADDRESS] != SPAN_NO_VALUE;
}

static void process_completion(const struct completion_state *state, const struct span_event *end)
{
	const struct span_event *begin = g_hash_table_lookup(state->open_faults, end->task->thread);
	const enum fault_outcome outcome =
		end->type->layout->fault == FAULT_MAJOR ? OUTCOME_MAJOR : OUTCOME_MINOR;

	if (!begin || !is_same_location(begin, end))
		return;

	const bool has_loss = fault_writer_find_loss(state->writer, begin->ts) < end->ts;

	/* After a loss, only equal addresses show that the two events are of one fault. */
	if (has_loss && !(has_address(begin) && has_address(end)))
		return;
	if (has_loss || end->ts < begin->ts || !fault_writer_can_measure(state->writer, begin))
		fault_writer_add_outcome(state->writer, begin->id, outcome);
	else
		fault_writer_add_complete(state->writer, state->begin_type, begin, outcome, end->id,
					  end->ts);
	g_hash_table_remove(state->open_faults, end->task->thread);
}

/* The type's default outcome does not hold if the completion can have been lost before `ts`. */
static void close_without_completion(const struct completion_state *state,
				     const struct stored_thread *thread, int64_t ts)
{
	const struct span_event *begin = g_hash_table_lookup(state->open_faults, thread);

	if (begin && state->begin_type->outcome != OUTCOME_UNKNOWN &&
	    fault_writer_find_loss(state->writer, begin->ts) < ts)
		fault_writer_add_outcome(state->writer, begin->id, OUTCOME_UNKNOWN);
}

static void process_begin(const struct completion_state *state, const struct span_event *begin)
{
	const struct stored_thread *thread = begin->task->thread;

	/* A fault in an interrupt is never handled, and can occur within another fault. */
	if (begin->context.flags & (TRACE_FLAG_HARDIRQ | TRACE_FLAG_NMI))
		return;
	if (thread->tid == UNKNOWN_ID)
		return;
	close_without_completion(state, thread, begin->ts);
	g_hash_table_insert(state->open_faults, (void *)thread, g_memdup2(begin, sizeof(*begin)));
}

static bool is_usable_completion(const struct fault_type *type)
{
	return layout_is_fault_completion(type->type->layout) &&
	       stored_type_is_complete(type->type);
}

static bool can_pair(const GArray *types, const struct stored_type *begin_type)
{
	if (layout_is_fault_completion(begin_type->layout) || !stored_type_is_complete(begin_type))
		return false;
	for (size_t i = 0; i < types->len; i++) {
		if (is_usable_completion(fault_types_get(types, i)))
			return true;
	}
	return false;
}

static struct scan *create_scan(const struct completion_state *state, const GArray *types,
				GError **error)
{
	g_autoptr(Scan) scan = scan_create(state->writer->intervals->trace, NULL, error);

	if (!scan)
		return NULL;
	for (size_t i = 0; i < types->len; i++) {
		const struct fault_type *type = fault_types_get(types, i);

		if (type != state->begin_type && !is_usable_completion(type))
			continue;
		if (!fault_event_add_to_scan(scan, type, error))
			return NULL;
	}
	return g_steal_pointer(&scan);
}

static bool pair_events(const struct completion_state *state, const GArray *types, GError **error)
{
	const struct interval_writer *intervals = state->writer->intervals;
	g_autoptr(Scan) scan = create_scan(state, types, error);

	if (!scan)
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		const struct span_event event = fault_event_from_row(row);

		if (row->tag == state->begin_type)
			process_begin(state, &event);
		else
			process_completion(state, &event);
		if (!bulk_flush_if_full(intervals->bulk, error))
			return false;
	}
	for (size_t i = 0; i < intervals->trace->thread_count; i++) {
		const struct stored_thread *thread = &intervals->trace->threads[i];

		close_without_completion(state, thread,
					 thread->end_ts ? thread->end_ts : INT64_MAX);
	}
	return scan_finish(scan, error);
}

bool fault_completions_pair(struct fault_writer *writer, const GArray *types,
			    const struct fault_type *begin_type, GError **error)
{
	g_autoptr(GHashTable) open_faults = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	const struct completion_state state = {
		.writer = writer,
		.begin_type = begin_type,
		.open_faults = open_faults,
	};

	if (!can_pair(types, begin_type->type))
		return true;
	if (!fault_writer_load_losses(writer, types, NULL, error))
		return false;
	return pair_events(&state, types, error);
}
