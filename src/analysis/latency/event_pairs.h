/* Pairs two events that the user names, with the pairing code of the import. */
#pragma once

#include "store/read/span_reader.h"

struct pair_request {
	/* Globs for NAME or SYSTEM:NAME. */
	const char *begin_event;
	const char *end_event;
	/*
	 * A comma-separated list of FIELD, BEGIN_FIELD=END_FIELD, common_pid or common_cpu.
	 * NULL or "" is common_pid.
	 */
	const char *key_fields;
	const char *label_field; /* the begin event's field that names a pair; may be NULL */
};

/* `end_id` is 0 without an end event. `span` and its strings are valid during the call. */
typedef void event_pair_callback(void *state, const struct span_row *span, int64_t end_id);

/* Visits one span for each begin event, in no particular order. */
bool event_pairs_visit(struct trace *trace, const struct pair_request *request,
		       event_pair_callback *visit, void *state, GError **error);
