#include "import/trackers/pairer.h"

#include "store/read/loss_windows.h"

/* Above this number of keys, one with fields is freed as soon as it has no open span. */
#define MAX_RETAINED_KEYS 32768
#define IDLE_TASK_OWNER (1LL << 32)

struct span_key {
	int64_t owner; /* the thread or the CPU */
	int64_t fields[SPAN_KEY_FIELDS];
};

struct open_span {
	struct span_event begin;
	int64_t loss_ts; /* the start of the next loss, or INT64_MAX */
};

/* A span without a begin event. It is discarded if the key later lacks one without a loss. */
struct deferred_span {
	struct span_event end;
	int64_t ts;
};

struct key_state {
	struct span_key key;
	/* The open spans, oldest first, are spans[first] to spans[first + count - 1]. */
	struct open_span *spans;
	size_t first, count, capacity;
	struct deferred_span *deferred;
	bool lacks_begins; /* as lacks_ends, for a begin event */
	int64_t last_ts;   /* of the key's previous event, or INT64_MIN */
	bool lacks_ends;   /* an end event was missing without a loss, as under a kernel filter */
};

struct pairer {
	struct pairer_options options;
	const struct trace *trace;
	struct loss_windows losses;
	bool has_losses;
	bool can_pair;
	bool has_freed_keys;
	GHashTable *keys; /* a set of struct key_state */
	struct key_state *last_key;
};

static unsigned int hash_key(const void *data)
{
	const struct span_key *key = data;
	uint64_t hash = (uint64_t)key->owner;

	for (size_t i = 0; i < SPAN_KEY_FIELDS; i++)
		hash = (hash ^ hash >> 29 ^ (uint64_t)key->fields[i]) * 0x9e3779b97f4a7c15U;
	return (unsigned int)(hash >> 32);
}

static gboolean is_same_key(const void *left, const void *right)
{
	return !memcmp(left, right, sizeof(struct span_key));
}

static void key_state_destroy(void *state)
{
	g_free(((struct key_state *)state)->spans);
	g_free(((struct key_state *)state)->deferred);
	g_free(state);
}

/* Whether a span's two events are both in the trace, except for losses and the trace's ends. */
static bool can_pair_types(const struct trace *trace, const GPtrArray *types,
			   enum pairing_scope scope)
{
	for (size_t i = 0; i < types->len; i++) {
		const struct stored_type *type = types->pdata[i];

		if (type->sampled && sampling_skips_hits(&type->sampling))
			return false;
	}
	if (scope != SCOPE_CPU && trace_has_feature(trace, TRACE_FILTERED_CPUS))
		return false;
	return scope != SCOPE_GLOBAL || !trace_has_feature(trace, TRACE_FILTERED_THREADS);
}

struct pairer *pairer_create(struct trace *trace, const struct pairer_options *options,
			     GError **error)
{
	g_autoptr(Pairer) pairer = g_new(struct pairer, 1);
	g_autoptr(GPtrArray) types = g_ptr_array_new();

	g_ptr_array_extend(types, (GPtrArray *)options->begin_types, NULL, NULL);
	g_ptr_array_extend(types, (GPtrArray *)options->end_types, NULL, NULL);
	*pairer = (struct pairer){
		.options = *options,
		.trace = trace,
		.has_losses = trace_find_type(trace, ROLE_LOSS, NULL),
		.can_pair = options->begin_types->len && options->end_types->len &&
			    can_pair_types(trace, types, options->scope),
		.keys = g_hash_table_new_full(hash_key, is_same_key, key_state_destroy, NULL),
	};
	if (!loss_windows_init(&pairer->losses, trace, types, options->scope == SCOPE_CPU, error))
		return NULL;
	return g_steal_pointer(&pairer);
}

void pairer_destroy(struct pairer *pairer)
{
	if (!pairer)
		return;
	loss_windows_deinit(&pairer->losses);
	g_hash_table_unref(pairer->keys);
	g_free(pairer);
}

/* Returns a negative value if the thread or the CPU is unknown. */
static int64_t get_owner(const struct pairer *pairer, const struct span_event *event)
{
	if (pairer->options.scope == SCOPE_GLOBAL)
		return 0;
	if (pairer->options.scope == SCOPE_CPU)
		return event->context.cpu;
	/* Each CPU has its own idle task, and all have tid 0. */
	return event->task->thread->tid ? event->task->thread->tid
					: IDLE_TASK_OWNER + event->context.cpu;
}

static struct key_state *get_key_state(struct pairer *pairer, int64_t owner,
				       const struct span_event *event)
{
	struct key_state *state = pairer->last_key;

	if (state && state->key.owner == owner &&
	    !memcmp(state->key.fields, event->key, sizeof(event->key)))
		return state;

	struct span_key key = { .owner = owner };

	memcpy(key.fields, event->key, sizeof(key.fields));
	state = g_hash_table_lookup(pairer->keys, &key);
	if (!state) {
		state = g_new(struct key_state, 1);
		*state = (struct key_state){ .key = key, .last_ts = INT64_MIN };
		g_hash_table_add(pairer->keys, state);
	}
	pairer->last_key = state;
	return state;
}

static void release_key_state(struct pairer *pairer, struct key_state *state)
{
	static const int64_t no_fields[SPAN_KEY_FIELDS];

	if (state->count || state->deferred ||
	    !memcmp(state->key.fields, no_fields, sizeof(no_fields)))
		return;
	if (g_hash_table_size(pairer->keys) <= MAX_RETAINED_KEYS)
		return;
	pairer->has_freed_keys = true;
	pairer->last_key = NULL;
	g_hash_table_remove(pairer->keys, state);
}

static struct open_span *push_span(struct key_state *state)
{
	if (state->first + state->count == state->capacity) {
		if (state->first <= state->count) {
			state->capacity = 2 * state->capacity + 1;
			state->spans = g_renew(struct open_span, state->spans, state->capacity);
		}
		memmove(state->spans, state->spans + state->first,
			state->count * sizeof(*state->spans));
		state->first = 0;
	}
	return &state->spans[state->first + state->count++];
}

static struct open_span *get_next_to_close(const struct pairer *pairer,
					   const struct key_state *state)
{
	const size_t offset = pairer->options.mode == PAIR_FIFO ? 0 : state->count - 1;

	return &state->spans[state->first + offset];
}

/* The result is valid until the next push_span(). */
static const struct open_span *pop_span(const struct pairer *pairer, struct key_state *state)
{
	const struct open_span *span = get_next_to_close(pairer, state);

	state->count--;
	if (pairer->options.mode == PAIR_FIFO)
		state->first++;
	return span;
}

/* Timestamps are untrusted: the result is 0 if they decrease or their difference overflows. */
static int64_t get_duration(int64_t from, int64_t to)
{
	int64_t duration;

	return __builtin_sub_overflow(to, from, &duration) ? 0 : MAX(duration, 0);
}

/* Returns the time in which the trace has the events of the thread of `event`. */
static struct time_window get_observed_window(const struct pairer *pairer,
					      const struct span_event *event)
{
	const struct stored_thread *thread = event->task->thread;
	struct time_window window = { .from = pairer->trace->first_ts,
				      .to = pairer->trace->last_ts };

	if (pairer->options.scope != SCOPE_THREAD)
		return window;
	window.from = MAX(window.from, thread->start_ts);
	if (thread->end_ts)
		window.to = MIN(window.to, thread->end_ts);
	/* A comm filter drops the thread's events from before and after it had that comm. */
	if (trace_has_feature(pairer->trace, TRACE_FILTERED_THREADS)) {
		window.from = MAX(window.from, event->task->start_ts);
		if (g_strcmp0(event->task->comm, thread->comm))
			window.to = event->ts;
	}
	return window;
}

/* Reports a span without an end event, which was still open at `until` if it was observed. */
static void report_without_end(const struct pairer *pairer, const struct span_event *begin,
			       int64_t until)
{
	const int64_t end_ts = MIN(until, get_observed_window(pairer, begin).to);

	pairer->options.process_span(pairer->options.state,
				     &(struct span){ .begin = begin,
						     .ts = begin->ts,
						     .dur = get_duration(begin->ts, end_ts) });
}

/* The end event is missing at an unknown time, so no part of the span was observed. */
static void abandon_span(const struct pairer *pairer, struct key_state *state)
{
	const struct span_event *begin = &pop_span(pairer, state)->begin;

	report_without_end(pairer, begin, begin->ts);
}

static void truncate_oldest(const struct pairer *pairer, struct key_state *state)
{
	const struct open_span *span = &state->spans[state->first++];

	state->count--;
	report_without_end(pairer, &span->begin,
			   state->lacks_ends ? span->begin.ts : span->loss_ts);
}

static void truncate_at_losses(const struct pairer *pairer, struct key_state *state, int64_t ts)
{
	while (state->count && state->spans[state->first].loss_ts < ts)
		truncate_oldest(pairer, state);
}

/* Returns the state of the key of `event` at its time, or NULL if it cannot be paired. */
static struct key_state *advance_key_state(struct pairer *pairer, const struct span_event *event)
{
	const int64_t owner = get_owner(pairer, event);

	if (!pairer->can_pair || owner < 0)
		return NULL;

	struct key_state *state = get_key_state(pairer, owner, event);

	truncate_at_losses(pairer, state, event->ts);
	return state;
}

void pairer_begin(struct pairer *pairer, const struct span_event *event)
{
	struct key_state *state = advance_key_state(pairer, event);

	if (!state) {
		report_without_end(pairer, event, event->ts);
		return;
	}
	state->last_ts = event->ts;
	if (state->count && pairer->options.mode == PAIR_KEEP_FIRST) {
		get_next_to_close(pairer, state)->begin.name = event->name;
		return;
	}
	if (state->count && pairer->options.mode == PAIR_EXCLUSIVE) {
		/* A reused tid says nothing about the new thread's events. */
		state->lacks_ends =
			pairer->options.scope != SCOPE_THREAD ||
			get_next_to_close(pairer, state)->begin.task->thread == event->task->thread;
		abandon_span(pairer, state);
	}

	struct open_span *span = push_span(state);

	span->begin = *event;
	span->loss_ts = INT64_MAX;
	if (pairer->has_losses)
		span->loss_ts =
			loss_windows_find(&pairer->losses, event->context.cpu, event->ts).to;
}

static void report_without_begin(const struct pairer *pairer, const struct span_event *end,
				 int64_t ts)
{
	pairer->options.process_span(
		pairer->options.state,
		&(struct span){ .end = end, .ts = ts, .dur = get_duration(ts, end->ts) });
}

static void report_deferred(const struct pairer *pairer, struct key_state *state)
{
	if (state->deferred)
		report_without_begin(pairer, &state->deferred->end, state->deferred->ts);
	g_clear_pointer(&state->deferred, g_free);
}

/* The span began before the trace's start or the last loss, unless its key had an event since. */
static void process_unmatched_end(const struct pairer *pairer, struct key_state *state,
				  const struct span_event *end)
{
	const int64_t loss_end = loss_windows_find(&pairer->losses, end->context.cpu, end->ts).from;
	const int64_t ts = MAX(loss_end, get_observed_window(pairer, end).from);

	if (pairer->options.requires_begin || pairer->has_freed_keys || !get_duration(ts, end->ts))
		return;
	if (pairer->options.mode == PAIR_NESTED) {
		report_without_begin(pairer, end, ts);
		return;
	}
	state->lacks_begins |= state->last_ts >= ts;
	if (state->lacks_begins) {
		g_clear_pointer(&state->deferred, g_free);
		return;
	}
	report_deferred(pairer, state);
	if (g_hash_table_size(pairer->keys) > MAX_RETAINED_KEYS) {
		report_without_begin(pairer, end, ts);
		return;
	}
	state->deferred = g_new(struct deferred_span, 1);
	*state->deferred = (struct deferred_span){ .end = *end, .ts = ts };
}

static void close_span(const struct pairer *pairer, struct key_state *state,
		       const struct span_event *end)
{
	const struct span_event *begin = &get_next_to_close(pairer, state)->begin;
	const bool same_number = end->number == begin->number || end->number == SPAN_NO_VALUE ||
				 begin->number == SPAN_NO_VALUE;

	if (!same_number || end->ts < begin->ts) {
		abandon_span(pairer, state);
		return;
	}
	pop_span(pairer, state);
	pairer->options.process_span(pairer->options.state,
				     &(struct span){ .begin = begin,
						     .end = end,
						     .ts = begin->ts,
						     .dur = get_duration(begin->ts, end->ts) });
}

void pairer_end(struct pairer *pairer, const struct span_event *event)
{
	struct key_state *state = advance_key_state(pairer, event);

	if (!state)
		return;
	if (state->count)
		close_span(pairer, state, event);
	else
		process_unmatched_end(pairer, state, event);
	state->last_ts = event->ts;
	release_key_state(pairer, state);
}

struct span_event *pairer_find_begin(struct pairer *pairer, const struct span_event *event)
{
	struct key_state *state = advance_key_state(pairer, event);

	if (!state)
		return NULL;
	if (state->count)
		return &get_next_to_close(pairer, state)->begin;
	release_key_state(pairer, state);
	return NULL;
}

void pairer_move_thread(struct pairer *pairer, int32_t old_tid, const struct span_event *event)
{
	struct key_state *target = advance_key_state(pairer, event);

	if (!target || target->key.owner == old_tid)
		return;

	struct key_state *source = get_key_state(pairer, old_tid, event);

	while (target->count)
		abandon_span(pairer, target);
	for (; source->count; source->count--)
		*push_span(target) = source->spans[source->first++];
}

void pairer_finish(struct pairer *pairer)
{
	GHashTableIter iterator;
	void *key;

	g_hash_table_iter_init(&iterator, pairer->keys);
	while (g_hash_table_iter_next(&iterator, &key, NULL)) {
		struct key_state *state = key;

		report_deferred(pairer, state);
		while (state->count)
			truncate_oldest(pairer, state);
	}
}
