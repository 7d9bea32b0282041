/*
 * The kernel passes one hit of a tracepoint to each perf event or ftrace instance in turn, and each
 * reads the clock itself. So the copies agree in CPU, thread, interrupt level and fields, differ
 * slightly in time, and all precede that thread's next hit at that level. Any source may lack any
 * occurrence, but none holds one twice.
 *
 * Memory is one history for each event type and CPU, or thread where perf recorded no CPU.
 */
#include "import/trackers/duplicate_tracker.h"

/* Allows for hits that interrupt a tracepoint or share one tick of a coarse clock. */
#define HISTORY_SIZE 32

/* In nanoseconds. A stack dump or an interrupt can occur between two copies. */
#define MAX_COPY_DELAY 1000000

struct event_occurrence {
	struct event_copy first;
	uint64_t sources[(UINT8_MAX + 1) / 64]; /* bitmap of the sources that recorded it */
};

struct occurrence_history {
	uint64_t count;
	struct event_occurrence ring[HISTORY_SIZE];
};

void duplicate_detector_deinit(struct duplicate_detector *detector)
{
	for (size_t i = 0; i < detector->histories.capacity; i++)
		g_free((void *)(uintptr_t)detector->histories.slots[i].value);
	idmap_deinit(&detector->histories);
}

static struct occurrence_history *get_history(struct duplicate_detector *detector,
					      const struct event_copy *copy)
{
	const uint32_t scope = (uint32_t)(copy->cpu == UNKNOWN_ID ? copy->tid : copy->cpu);
	const uint64_t key = (uint64_t)copy->event_type << 32 | scope;
	struct occurrence_history *history = idmap_get_pointer(&detector->histories, key);

	if (!history) {
		history = g_new0(struct occurrence_history, 1);
		idmap_put_pointer(&detector->histories, key, history);
	}
	return history;
}

static bool has_source(const struct event_occurrence *occurrence, uint8_t source)
{
	return occurrence->sources[source / 64] >> source % 64 & 1;
}

static void add_source(struct event_occurrence *occurrence, uint8_t source)
{
	occurrence->sources[source / 64] |= UINT64_C(1) << source % 64;
}

static bool is_same_context(const struct event_copy *a, const struct event_copy *b)
{
	return a->tid == b->tid && a->cpu == b->cpu && !((a->flags ^ b->flags) & TRACE_FLAGS_IRQ);
}

/* A match must have the timestamp of `copy`, or the latest earlier one in the same context. */
static struct event_occurrence *find_occurrence(struct occurrence_history *history,
						const struct event_copy *copy)
{
	uint64_t min_ts = copy->ts - MIN(copy->ts, MAX_COPY_DELAY);

	for (uint64_t age = 1; age <= MIN(history->count, HISTORY_SIZE); age++) {
		struct event_occurrence *candidate =
			&history->ring[(history->count - age) % HISTORY_SIZE];

		if (candidate->first.ts < min_ts)
			break;
		if (!is_same_context(&candidate->first, copy))
			continue;
		if (candidate->first.payload_hash == copy->payload_hash &&
		    !has_source(candidate, copy->source))
			return candidate;
		if (candidate->first.ts < copy->ts)
			min_ts = candidate->first.ts;
	}
	return NULL;
}

const struct event_copy *duplicate_detector_match(struct duplicate_detector *detector,
						  const struct event_copy *copy)
{
	struct occurrence_history *history = get_history(detector, copy);
	struct event_occurrence *occurrence = find_occurrence(history, copy);

	if (occurrence) {
		add_source(occurrence, copy->source);
		return &occurrence->first;
	}
	occurrence = &history->ring[history->count++ % HISTORY_SIZE];
	*occurrence = (struct event_occurrence){ .first = *copy };
	add_source(occurrence, copy->source);
	return NULL;
}
