/* Stores the spans of one kind, which is described as data. */
#pragma once

#include "import/trackers/event_pairing.h"
#include "store/schema/span_tables.h"
#include "store/write/interval_writer.h"

struct span_kind {
	const char *name; /* spans.kind */
	struct pairing_spec pairing;
	/*
	 * Optional. Runs before a span is stored, and can add a row with the same id to a table of
	 * the kind's own. Returns false to discard the span.
	 */
	bool (*accept_span)(void *state, const struct span *span);
};

/* `state` is passed to `decode_event` and `accept_span`. */
bool span_tracker_run(struct interval_writer *writer, const struct span_kind *kind, void *state,
		      GError **error);

/*
 * Adds a row to `table`, which is for spans_spec. Its `name` and `number` are those of the first
 * event, and its `result` is values[0] of the end event.
 */
struct row span_tracker_add_row(struct interval_writer *writer, struct bulk_table *table,
				const char *kind, const struct span *span);
