#include "import/clocks/clock_evidence.h"

#include "base/cleanup.h"
#include "base/idmap.h"
#include "import/clocks/alignment.h"
#include "import/clocks/event_keys.h"
#include "store/read/fault_types.h"

#include <linux/perf_event.h>

/* Above this many rows, only a fraction of the keys is kept, which bounds memory. */
#define MAX_KEY_COUNT 65536

/* Once the selected event types have this many rows, no further type is read. */
#define MAX_ROW_COUNT 500000

#define REPEATED_KEY UINT64_MAX

enum task_transition {
	TRANSITION_FORK = 1,
	TRANSITION_EXEC,
	TRANSITION_EXIT,
};

/* The event types of both traces that record the same occurrences. */
struct shared_type {
	const struct stored_type *types[2];
};

/* `timestamps` maps a key to its timestamp, or to REPEATED_KEY. A `ts` of 0 is unknown. */
static void add_occurrence(struct idmap *timestamps, uint64_t key, int64_t ts)
{
	if (ts > 0)
		idmap_put(timestamps, key,
			  idmap_get(timestamps, key) ? REPEATED_KEY : (uint64_t)ts);
}

static void append_unique_events(GArray *events, const struct idmap *timestamps)
{
	for (size_t i = 0; i < timestamps->capacity; i++) {
		const struct idmap_slot *slot = &timestamps->slots[i];
		const struct match_event event = { .ts = (int64_t)slot->value,
						   .key = slot->key,
						   .partner = NO_PARTNER };

		if (slot->value && slot->value != REPEATED_KEY)
			g_array_append_val(events, event);
	}
}

static bool has_all_occurrences(const struct stored_type *type)
{
	return type->role == ROLE_EVENT && type->layout && type->rows &&
	       stored_type_is_complete(type);
}

static uint64_t get_row_count(const struct shared_type *shared)
{
	return MAX(shared->types[0]->rows, shared->types[1]->rows);
}

static int compare_row_counts(const void *left, const void *right)
{
	return (get_row_count(left) > get_row_count(right)) -
	       (get_row_count(left) < get_row_count(right));
}

/* Returns the tracepoints of both traces, rarest first, up to MAX_ROW_COUNT. */
static GArray *list_shared_tracepoints(struct trace *const traces[2])
{
	GArray *list = g_array_new(FALSE, FALSE, sizeof(struct shared_type));
	unsigned int type_count = 0;

	for (size_t i = 0; i < traces[0]->types->len; i++) {
		const struct stored_type *type = traces[0]->types->pdata[i];
		const struct stored_type *other =
			trace_find_type(traces[1], ROLE_EVENT, type->name);
		const struct shared_type shared = { .types = { type, other } };

		if (other && type->system && !g_strcmp0(type->system, other->system) &&
		    has_all_occurrences(type) && has_all_occurrences(other))
			g_array_append_val(list, shared);
	}
	g_array_sort(list, compare_row_counts);
	for (uint64_t row_count = 0; type_count < list->len && row_count < MAX_ROW_COUNT;
	     type_count++)
		row_count += get_row_count(&g_array_index(list, struct shared_type, type_count));
	return g_array_set_size(list, type_count);
}

/* Adds the rows of `scan` whose key is a multiple of `divisor`. Their tag is in `shared_types`. */
static bool read_events(struct scan *scan, const struct shared_type *shared_types, uint64_t divisor,
			GArray *events, GError **error)
{
	CLEANUP(idmap_deinit) struct idmap timestamps = { 0 };

	for (const struct scan_row *row; (row = scan_next(scan));) {
		const struct shared_type *shared = row->tag;
		const uint64_t seed = key_mix(1 + (uint64_t)(shared - shared_types),
					      event_key_get_stream(shared->types, row));
		const uint64_t key = event_key_mix_columns(seed, row);

		if (key % divisor == 0)
			add_occurrence(&timestamps, key, row->ts);
	}
	append_unique_events(events, &timestamps);
	return scan_finish(scan, error);
}

static bool read_tracepoints(struct trace *trace, int side, GArray *list, GArray *events,
			     GError **error)
{
	struct shared_type *shared_types = (struct shared_type *)(void *)list->data;
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);
	uint64_t row_count = 0;

	if (!scan)
		return false;
	for (size_t i = 0; i < list->len; i++) {
		struct shared_type *shared = &shared_types[i];
		g_autoptr(GPtrArray) columns =
			event_key_list_columns(shared->types[0], shared->types[1]);

		row_count += get_row_count(shared);
		if (!scan_add(scan, shared->types[side], (const char *const *)columns->pdata,
			      shared, error))
			return false;
	}
	return read_events(scan, shared_types, 1 + row_count / MAX_KEY_COUNT, events, error);
}

bool clock_evidence_read_tracepoints(struct trace *const traces[2], GArray *const events[2],
				     GError **error)
{
	g_autoptr(GArray) list = list_shared_tracepoints(traces);

	for (int side = 0; side < 2 && list->len; side++) {
		if (!read_tracepoints(traces[side], side, list, events[side], error))
			return false;
	}
	return true;
}

/* minor-faults and major-faults are unsuitable: their timestamps are those of the completion. */
static const struct stored_type *find_fault_type(const struct trace *trace)
{
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (has_all_occurrences(type) &&
		    (type->layout->fault == FAULT_ANY || type->layout->fault == FAULT_USER))
			return type;
	}
	return NULL;
}

static bool has_addresses(const struct stored_type *type)
{
	return type->system || type->sampling.sample_type & PERF_SAMPLE_ADDR;
}

static bool read_faults(struct trace *trace, int side, struct shared_type *shared, GArray *events,
			GError **error)
{
	const char *columns[] = { "ip", "address", NULL };
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);

	if (!scan)
		return false;
	if (shared->types[side]->system) {
		columns[0] = FIELD_PREFIX "ip";
		columns[1] = FIELD_PREFIX "address";
	}
	if (!has_addresses(shared->types[0]) || !has_addresses(shared->types[1]))
		columns[1] = NULL;
	if (!scan_add(scan, shared->types[side], columns, shared, error))
		return false;
	return read_events(scan, shared, 1 + get_row_count(shared) / MAX_KEY_COUNT, events, error);
}

bool clock_evidence_read_faults(struct trace *const traces[2], GArray *const events[2],
				GError **error)
{
	struct shared_type shared = { .types = { find_fault_type(traces[0]),
						 find_fault_type(traces[1]) } };

	for (int side = 0; side < 2 && shared.types[0] && shared.types[1]; side++) {
		if (!read_faults(traces[side], side, &shared, events[side], error))
			return false;
	}
	return true;
}

static uint64_t get_task_key(enum task_transition transition, const struct stored_thread *thread)
{
	return key_mix(transition, (uint32_t)thread->tid);
}

static void add_forks(struct idmap *timestamps, const struct trace *trace)
{
	for (size_t i = 0; i < trace->thread_count; i++) {
		const struct stored_thread *thread = &trace->threads[i];

		if (thread->parent)
			add_occurrence(timestamps, get_task_key(TRANSITION_FORK, thread),
				       thread->start_ts);
	}
}

static void add_all_transitions(struct idmap *timestamps, const struct trace *trace)
{
	add_forks(timestamps, trace);
	for (size_t i = 0; i < trace->thread_count; i++)
		add_occurrence(timestamps, get_task_key(TRANSITION_EXIT, &trace->threads[i]),
			       trace->threads[i].end_ts);
	for (size_t i = 0; i < trace->task_count; i++) {
		const struct stored_task *task = &trace->tasks[i];
		const uint64_t key = get_task_key(TRANSITION_EXEC, task->thread);

		if (task->by_exec)
			add_occurrence(timestamps, key_mix_text(key, task->comm), task->start_ts);
	}
}

static bool read_transitions(struct trace *const traces[2], GArray *const events[2],
			     void (*add_transitions)(struct idmap *, const struct trace *),
			     GError **error)
{
	for (int side = 0; side < 2; side++) {
		CLEANUP(idmap_deinit) struct idmap timestamps = { 0 };

		if (!trace_load_threads(traces[side], error))
			return false;
		add_transitions(&timestamps, traces[side]);
		append_unique_events(events[side], &timestamps);
	}
	return true;
}

bool clock_evidence_read_tasks(struct trace *const traces[2], GArray *const events[2],
			       GError **error)
{
	return read_transitions(traces, events, add_all_transitions, error);
}

bool clock_evidence_read_forks(struct trace *const traces[2], GArray *const events[2],
			       GError **error)
{
	return read_transitions(traces, events, add_forks, error);
}
