#include "formats/perf/callchain_parser.h"

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

static enum context context_from_marker(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_HV:
		return CONTEXT_HYPERVISOR;
	case PERF_CONTEXT_KERNEL:
		return CONTEXT_KERNEL;
	case PERF_CONTEXT_USER:
		return CONTEXT_USER;
	case PERF_CONTEXT_GUEST_KERNEL:
		return CONTEXT_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return CONTEXT_GUEST_USER;
	default:
		return CONTEXT_UNKNOWN;
	}
}

void sample_read_callchain(struct perf_session *perf, struct cursor *body, struct sample *sample)
{
	const struct bytes words = cursor_read_array(body, cursor_read_u64(body), 8);
	struct cursor entries = cursor_from_buffer(words.data, words.size, body->big_endian);
	struct callchain *chain = &sample->callchain;
	struct callchain_segment *segment = NULL;
	enum context context = sample->context;

	for (uint64_t *out = perf->addresses; cursor_get_remaining(&entries);) {
		const uint64_t entry = cursor_read_u64(&entries);

		if (entry == CONTEXT_USER_DEFERRED) {
			sample->cookie = cursor_read_u64(&entries);
			sample->deferred = !entries.overrun;
			return;
		}
		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			/*
			 * Any other value above PERF_CONTEXT_MAX comes from a corrupt frame
			 * pointer.
			 */
			if (context_from_marker(entry) != CONTEXT_UNKNOWN)
				context = context_from_marker(entry);
			continue;
		}
		if (!segment || segment->context != context) {
			if (chain->count == MAX_CALLCHAIN_SEGMENTS)
				return;
			segment = &chain->segments[chain->count++];
			*segment = (struct callchain_segment){ context, 0, out };
		}
		*out++ = entry;
		segment->count++;
	}
}
