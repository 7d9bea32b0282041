#include "import/trackers/span_tracker.h"

struct span_tracker {
	struct interval_writer *writer;
	const struct span_kind *kind;
	void *kind_state;
	struct bulk_table *table;
};

static enum span_truncation get_truncation(const struct span *span)
{
	if (!span->begin)
		return SPAN_WITHOUT_BEGIN;
	return span->end ? SPAN_COMPLETE : SPAN_WITHOUT_END;
}

struct row span_tracker_add_row(struct interval_writer *writer, struct bulk_table *table,
				const char *kind, const struct span *span)
{
	const struct span_event *event = span_get_first_event(span);
	const int64_t name_id = interval_writer_intern_name(writer, event->name);
	const struct row row = bulk_add_row(writer->bulk, table, event->id);

	row_set(row, COL_SPAN_TS, span->ts);
	row_set_unless(row, COL_SPAN_TID, event->task->thread->tid, UNKNOWN_ID);
	row_set(row, COL_SPAN_CTX, row_context_pack(event->context));
	row_set_unless(row, COL_SPAN_STACK, event->stack_id, 0);
	row_set_text(writer->bulk, row, COL_SPAN_KIND, kind);
	row_set_unless(row, COL_SPAN_NAME, name_id, 0);
	row_set(row, COL_SPAN_DUR, span->dur);
	row_set(row, COL_SPAN_TRUNCATION, get_truncation(span));
	row_set_unless(row, COL_SPAN_NUMBER, event->number, SPAN_NO_VALUE);
	if (span->end) {
		row_set(row, COL_SPAN_END_ID, span->end->id);
		row_set_unless(row, COL_SPAN_RESULT, span->end->values[0], SPAN_NO_VALUE);
	}
	return row;
}

static void store_span(void *state, const struct span *span)
{
	const struct span_tracker *tracker = state;
	const struct span_kind *kind = tracker->kind;

	if (!kind->accept_span || kind->accept_span(tracker->kind_state, span))
		span_tracker_add_row(tracker->writer, tracker->table, kind->name, span);
}

static bool flush_rows(void *state, GError **error)
{
	return bulk_flush_if_full(((struct span_tracker *)state)->writer->bulk, error);
}

bool span_tracker_run(struct interval_writer *writer, const struct span_kind *kind, void *state,
		      GError **error)
{
	struct span_tracker tracker = {
		.writer = writer,
		.kind = kind,
		.kind_state = state,
		.table = bulk_add_fixed_table(writer->bulk, &spans_spec),
	};
	const struct span_sink sink = {
		.process_span = store_span,
		.flush = flush_rows,
		.state = &tracker,
		.decode_state = state,
	};

	return event_pairing_run(writer->trace, &kind->pairing, &sink, error);
}
