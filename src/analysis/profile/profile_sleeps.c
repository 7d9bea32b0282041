#include "analysis/profile/profile_sleeps.h"

#include "analysis/profile/profile_histogram.h"
#include "store/read/state_reader.h"

struct sleep_counts {
	uint64_t preempted;
	uint64_t without_stack;
	uint64_t truncated;
	uint64_t unmeasured; /* truncated to nothing by a loss or a missing switch */
};

static void add_notes(struct profile *profile, const struct sleep_counts *counts)
{
	if (counts->preempted)
		profile_add_note(profile,
				 "preemptions are not sleeps, and are excluded (%" G_GUINT64_FORMAT
				 " here); --preempted counts them",
				 counts->preempted);
	if (counts->without_stack && profile->type->stacks)
		profile_add_note(
			profile,
			"%" G_GUINT64_FORMAT
			" sleeps have no stack, and count as [unknown]; perf records one at every switch with -c 1",
			counts->without_stack);
	if (counts->truncated)
		profile_add_note(
			profile,
			"sleeps whose end was not recorded count as lower bounds: %" G_GUINT64_FORMAT,
			counts->truncated);
	if (counts->unmeasured)
		profile_add_note(
			profile,
			"sleeps that begin where events were lost or not recorded are excluded: %" G_GUINT64_FORMAT,
			counts->unmeasured);
}

static void add_sleep(struct profile *profile, const struct state_interval *sleep, int64_t dur,
		      struct sleep_counts *counts)
{
	struct histogram_key key = histogram_key_from_task(profile, sleep->task, sleep->cpu);

	if (state_interval_is_empty(sleep)) {
		counts->unmeasured += sleep->truncation != TRUNCATED_BY_BOUNDARY;
		return;
	}
	key.stack = sleep->switch_out.stack_id;
	key.irq = profile->split & SPLIT_IRQ ? IRQ_LEVEL_TASK : IRQ_LEVEL_UNKNOWN;
	counts->without_stack += !key.stack;
	counts->truncated += sleep->truncation != 0;
	profile_histogram_add(profile->histogram, key, dur);
}

bool aggregate_sleeps(struct profile *profile, const struct profile_request *request,
		      GError **error)
{
	g_autoptr(StateReader) reader =
		state_reader_create(profile->trace, request->filter, READ_ON_AND_OFF_CPU, error);
	struct sleep_counts counts = { 0 };

	if (!reader)
		return false;
	stack_view_expect_sleeps(profile->view);
	for (const struct state_interval *interval; (interval = state_reader_next(reader));) {
		if (interval->state == STATE_PREEMPTED && !request->preempted)
			counts.preempted++;
		else if (interval->state != STATE_RUNNING)
			add_sleep(profile, interval, state_reader_clip_duration(reader, interval),
				  &counts);
	}
	add_notes(profile, &counts);
	return state_reader_finish(reader, error);
}
