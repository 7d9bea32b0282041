/* Scans the events that a struct pairing_spec describes, and passes them through a pairer. */
#pragma once

#include "import/trackers/pairer.h"

enum span_edge {
	EDGE_BEGIN,
	EDGE_END,
	EDGE_BOTH, /* for an event type whose rows `decode_event` classifies */
	EDGE_NONE, /* returned by `decode_event` to skip a row */
};

/* Columns are named as in layout.h, such as "f_irq". All are optional. */
struct pairing_source {
	enum span_edge edge;
	/* Either globs for the system and the name, or one type. */
	const char *system;
	const char *event;
	const struct stored_type *type;

	const char *key_columns[SPAN_KEY_FIELDS]; /* integer, text or blob */
	const char *number_column;
	const char *name_column;
	const char *value_columns[SPAN_VALUES]; /* integers; NULL reads as SPAN_NO_VALUE */
	const char *const *decode_columns;	/* columns 0 and up of the row in `decode_event` */
};

struct pairing_spec {
	enum pairing_mode mode;
	enum pairing_scope scope;
	bool requires_begin;		      /* see struct pairer_options */
	const struct pairing_source *sources; /* a type uses the first source that matches it */
	size_t source_count;
	/*
	 * Optional. Adjusts `event`, and returns its edge: `edge` is that of its source. It may set
	 * event->name to a buffer that is valid until the next call.
	 */
	enum span_edge (*decode_event)(void *state, const struct scan_row *row, enum span_edge edge,
				       struct span_event *event);
};

#define PAIRING_SOURCES(...)                                                                       \
	.sources = (const struct pairing_source[]){ __VA_ARGS__ },                                 \
	.source_count = sizeof((const struct pairing_source[]){ __VA_ARGS__ }) /                   \
			sizeof(struct pairing_source)

struct span_sink {
	span_callback *process_span;
	/* Optional. Runs after each event, and can fail the scan. */
	bool (*flush)(void *state, GError **error);
	void *state;
	void *decode_state; /* for pairing_spec.decode_event */
};

/* Spans arrive in no particular order. Does nothing if no begin event was recorded. */
bool event_pairing_run(struct trace *trace, const struct pairing_spec *spec,
		       const struct span_sink *sink, GError **error);

/* Returns the key field for a text or a blob. */
int64_t span_key_from_bytes(struct bytes bytes);
