/*
 * Pairs begin and end events by key. It reads no events and writes no rows: the caller passes the
 * events in id order, and receives each span through a callback.
 *
 * Every begin event yields exactly one span, unless PAIR_KEEP_FIRST ignores it. No span overlaps a
 * loss: the part before it has only a begin event, and the part after it only an end event.
 *
 * An event costs one hash lookup. Memory grows with the open spans, plus a bounded set of keys.
 */
#pragma once

#include "store/read/scan.h"

#define SPAN_KEY_FIELDS 4
#define SPAN_VALUES 4
#define SPAN_NO_VALUE INT64_MIN

/* What a begin event does to an open span of the same key. */
enum pairing_mode {
	PAIR_EXCLUSIVE,	 /* truncates it, since its end was not recorded */
	PAIR_KEEP_FIRST, /* renames it; the new event is otherwise ignored */
	PAIR_NESTED,	 /* an end event closes the newest span */
	PAIR_FIFO,	 /* an end event closes the oldest span */
};

/* What both events of a span share. It is part of the key, and selects the losses that apply. */
enum pairing_scope {
	SCOPE_THREAD,
	SCOPE_CPU,
	SCOPE_GLOBAL,
};

struct span_event {
	const struct stored_type *type;
	int64_t id;
	int64_t ts;
	const struct stored_task *task;
	struct row_context context;
	int64_t stack_id; /* or 0 */
	int64_t key[SPAN_KEY_FIELDS];
	/* An end event with another number than its begin event truncates the span. */
	int64_t number; /* SPAN_NO_VALUE matches any */

	/* Passed through to the callback. `name` must stay valid until pairer_finish(). */
	const char *name;
	int64_t values[SPAN_VALUES];
};

struct span {
	const struct span_event *begin; /* NULL if truncated at the start */
	const struct span_event *end;	/* NULL if truncated at the end */
	int64_t ts;
	int64_t dur; /* if truncated, the observed part; a span without `begin` has dur > 0 */
};

/* `span` is valid during the call, which must not call the pairer. */
typedef void span_callback(void *state, const struct span *span);

struct pairer_options {
	enum pairing_mode mode;
	enum pairing_scope scope;
	/* Of struct stored_type. They select the losses; if one is subsampled, nothing is paired.
	 */
	const GPtrArray *begin_types;
	const GPtrArray *end_types;
	bool requires_begin; /* report no span that is truncated at the start */
	span_callback *process_span;
	void *state;
};

struct pairer;

struct pairer *pairer_create(struct trace *trace, const struct pairer_options *options,
			     GError **error);
void pairer_destroy(struct pairer *pairer);

typedef struct pairer Pairer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pairer, pairer_destroy)

void pairer_begin(struct pairer *pairer, const struct span_event *event);
void pairer_end(struct pairer *pairer, const struct span_event *event);

/*
 * Returns the begin event that pairer_end() would close for the key and time of `event`, or NULL.
 * The caller may change its name and values until the next call.
 */
struct span_event *pairer_find_begin(struct pairer *pairer, const struct span_event *event);

/* Moves the open spans of the thread `old_tid` to the key of `event`, whose own are truncated. */
void pairer_move_thread(struct pairer *pairer, int32_t old_tid, const struct span_event *event);

/* Truncates the spans that are open at the end of the trace. */
void pairer_finish(struct pairer *pairer);

/* Returns an event with the context of `row`, a key of zeros, and no number. */
static inline struct span_event span_event_from_row(const struct scan_row *row)
{
	return (struct span_event){
		.type = row->type,
		.id = row->id,
		.ts = row->ts,
		.task = row->task,
		.context = row->context,
		.number = SPAN_NO_VALUE,
	};
}

static inline bool span_is_truncated(const struct span *span)
{
	return !span->begin || !span->end;
}

/* Returns the event that gives a span its id, thread, CPU and name. */
static inline const struct span_event *span_get_first_event(const struct span *span)
{
	return span->begin ? span->begin : span->end;
}
