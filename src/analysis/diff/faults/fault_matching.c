#include "analysis/diff/faults/fault_matching.h"

void fault_match_events_init(struct fault_match_events *match_events, const struct fault_diff *diff)
{
	for (int s = 0; s < 2; s++) {
		const struct diff_side *side = &diff->sides[s];
		struct match_event *items = g_new(struct match_event, side->count);

		for (size_t i = 0; i < side->count; i++)
			items[i] = (struct match_event){ .ts = side->faults[i].fault.ts,
							 .key = 0,
							 .partner = side->faults[i].partner };
		match_events->sides[s] = (struct match_events){ .trace = side->trace,
								.items = items,
								.count = side->count };
	}
}

void fault_match_events_deinit(struct fault_match_events *match_events)
{
	g_free(match_events->sides[0].items);
	g_free(match_events->sides[1].items);
}

static void copy_missing_names(struct diff_fault *target, const struct fault *source, bool inferred)
{
	struct fault *fault = &target->fault;

	if ((!fault->frame->symbol && source->frame->symbol) ||
	    (!fault->frame->dso && source->frame->dso)) {
		fault->frame = source->frame;
		target->inferred |= inferred;
	}
	if (!fault->region && source->region) {
		fault->region = source->region;
		target->region_inferred = inferred;
	}
}

void fault_match_events_apply(const struct fault_match_events *match_events,
			      struct fault_diff *diff)
{
	for (int s = 0; s < 2; s++) {
		for (size_t i = 0; i < diff->sides[s].count; i++) {
			struct diff_fault *fault = &diff->sides[s].faults[i];

			fault->partner = match_events->sides[s].items[i].partner;
			if (fault->partner == NO_PARTNER)
				continue;
			fault->cause = CAUSE_MATCHED;
			copy_missing_names(fault, &diff->sides[!s].faults[fault->partner].fault,
					   diff->relation != RUNS_SHARED);
		}
	}
}
