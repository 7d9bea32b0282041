#include "analysis/diff/faults/shared_run.h"

#include "analysis/diff/faults/excluded_faults.h"
#include "analysis/diff/faults/failed_faults.h"
#include "analysis/diff/faults/fault_locations.h"
#include "analysis/diff/faults/fault_matching.h"
#include "analysis/diff/faults/tracer_faults.h"
#include "base/cleanup.h"
#include "base/idmap.h"

static void set_keys(struct fault_match_events *match_events, const struct fault_diff *diff,
		     bool with_tids)
{
	const bool with_addresses =
		diff->sides[0].method->has_addresses && diff->sides[1].method->has_addresses;

	for (int s = 0; s < 2; s++) {
		const enum fault_stage *stages = diff->sides[s].method->stages;

		match_events->sides[s].timestamp_at_completion =
			MAX(stages[0], stages[1]) >= STAGE_COMPLETED;
		for (size_t i = 0; i < diff->sides[s].count; i++) {
			const struct fault *fault = &diff->sides[s].faults[i].fault;
			const uint64_t tid = with_tids ? (uint32_t)fault->task->thread->tid : 0;

			match_events->sides[s].items[i].stream = fault->task->thread->index;
			match_events->sides[s].items[i].key =
				key_mix(key_mix(key_mix(1, tid), fault->ip),
					with_addresses ? fault->address : 0);
		}
	}
}

/* In a container, perf records the namespace's pids and ftrace the host's. */
static bool match_faults(struct fault_diff *diff, bool *same_tids)
{
	CLEANUP(fault_match_events_deinit) struct fault_match_events match_events;

	fault_match_events_init(&match_events, diff);
	set_keys(&match_events, diff, true);
	*same_tids = align_events(match_events.sides, false, &diff->clocks);
	if (!*same_tids) {
		set_keys(&match_events, diff, false);
		if (!align_events(match_events.sides, true, &diff->clocks))
			return false;
	}
	diff->relation = RUNS_SHARED;
	fault_match_events_apply(&match_events, diff);
	return true;
}

/* An ftrace trace also lists threads that only occur in event fields. */
static bool is_followed(const struct diff_side *side, const struct diff_thread *thread)
{
	return thread->count || is_followed_by_perf(side->trace, thread->thread);
}

static void find_partners(struct fault_diff *diff, int s, bool same_tids)
{
	struct diff_side *side = &diff->sides[s], *other = &diff->sides[!s];
	CLEANUP(idmap_deinit) struct idmap by_tid = { 0 };

	for (size_t i = 0; same_tids && i < other->trace->thread_count; i++) {
		if (is_followed(other, &other->threads[i]))
			idmap_put_pointer(&by_tid, (uint32_t)other->threads[i].thread->tid,
					  &other->threads[i]);
	}
	for (size_t i = 0; i < side->trace->thread_count; i++)
		side->threads[i].partner =
			idmap_get_pointer(&by_tid, (uint32_t)side->threads[i].thread->tid);
	for (const struct diff_fault *fault = side->faults; fault < side->faults + side->count;
	     fault++) {
		if (fault->partner != NO_PARTNER)
			diff_get_thread(side, fault)->partner =
				diff_get_thread(other, &other->faults[fault->partner]);
	}
}

/* Returns the coverage state of the other side at time `ts` of side `s`. */
static enum coverage_state get_other_coverage(const struct fault_diff *diff, int s, int64_t ts)
{
	const struct diff_side *other = &diff->sides[!s];
	const int64_t other_ts = clock_map_convert(&diff->clocks, s, ts);
	const enum coverage_state state = coverage_get_state(&other->coverage, other_ts);

	/* Clock ticks can be converted only between the first and the last matched pair. */
	if (diff->clocks.same_rate || state != COVERAGE_RECORDING)
		return state;
	if (other_ts < other->faults->fault.ts)
		return COVERAGE_BEFORE_START;
	return other_ts > other->faults[other->count - 1].fault.ts ? COVERAGE_AFTER_END : state;
}

/* trace.dat does not store its pid filter, so infer it from whether any thread was missed. */
static bool is_other_system_wide(const struct fault_diff *diff, int s)
{
	const struct diff_side *side = &diff->sides[s], *other = &diff->sides[!s];

	if (trace_has_feature(other->trace, TRACE_SCOPE))
		return other->coverage.system_wide;
	for (const struct diff_fault *fault = side->faults; fault < side->faults + side->count;
	     fault++) {
		if (!diff_get_thread(side, fault)->partner &&
		    other->method->stages[fault->fault.kernel_mode] != STAGE_NONE &&
		    get_other_coverage(diff, s, fault->fault.ts) == COVERAGE_RECORDING)
			return false;
	}
	for (size_t i = 0; i < other->trace->thread_count; i++) {
		if (other->threads[i].count && !other->threads[i].partner)
			return true;
	}
	return other->coverage.lost;
}

static void select_compared_threads(struct fault_diff *diff, int s)
{
	struct diff_side *side = &diff->sides[s];
	const bool all = is_other_system_wide(diff, s);

	for (struct diff_thread *thread = side->threads;
	     thread < side->threads + side->trace->thread_count; thread++) {
		const struct diff_thread *parent = diff_thread_get_parent(side, thread);

		thread->compared = all || thread->partner;
		if (thread->compared || !parent || !parent->compared || !thread->thread->start_ts)
			continue;

		/* The other side would have followed this child, had it recorded the fork. */
		const enum coverage_state fork_state =
			get_other_coverage(diff, s, thread->thread->start_ts);

		thread->compared = fork_state == COVERAGE_LOST || fork_state == COVERAGE_AFTER_END;
	}
}

static void classify_outside_window(struct fault_diff *diff, int s)
{
	struct diff_side *side = &diff->sides[s];
	const bool end_is_unknown = diff->sides[!s].coverage.has_untimed_losses;

	for (struct diff_fault *fault = side->faults; fault < side->faults + side->count; fault++) {
		const enum coverage_state state =
			is_unclassified(fault) ? get_other_coverage(diff, s, fault->fault.ts)
					       : COVERAGE_RECORDING;

		if (state == COVERAGE_BEFORE_START)
			fault->cause = CAUSE_BEFORE_START;
		else if (state == COVERAGE_AFTER_END && !end_is_unknown)
			fault->cause = CAUSE_AFTER_END;
	}
}

/* At most coverage->lost faults, the count that the recorder reports, get CAUSE_LOST. */
static void classify_lost_faults(struct fault_diff *diff, int s)
{
	struct diff_side *side = &diff->sides[s];
	const struct coverage *coverage = &diff->sides[!s].coverage;
	uint64_t lost_budget = coverage->lost, unmatched_count = 0;

	for (struct diff_fault *fault = side->faults; fault < side->faults + side->count; fault++) {
		if (is_unclassified(fault) && lost_budget &&
		    get_other_coverage(diff, s, fault->fault.ts) == COVERAGE_LOST) {
			fault->cause = CAUSE_LOST;
			lost_budget -= !diff_is_sampled(diff);
		}
		unmatched_count += is_unclassified(fault);
	}
	for (struct diff_fault *fault = side->faults;
	     coverage->has_untimed_losses && fault < side->faults + side->count; fault++) {
		if (unmatched_count <= lost_budget)
			classify_fault(fault, CAUSE_LOST);
		else if (get_other_coverage(diff, s, fault->fault.ts) == COVERAGE_AFTER_END)
			classify_fault(fault, CAUSE_AFTER_END);
	}
}

/* The other side was recording and counts every completed fault, so the rest did not complete. */
static void classify_incomplete_faults(struct fault_diff *diff, int s)
{
	struct diff_side *side = &diff->sides[s];
	const struct diff_side *other = &diff->sides[!s];

	for (struct diff_fault *fault = side->faults; fault < side->faults + side->count; fault++) {
		const bool mode = fault->fault.kernel_mode;

		if (other->method->stages[mode] == STAGE_COMPLETED &&
		    side->method->stages[mode] < STAGE_COMPLETED &&
		    !other->coverage.has_untimed_losses)
			classify_fault(fault, CAUSE_NOT_COMPLETED);
	}
}

/* Symbolizes the unmatched faults from the binaries that the other side recorded. */
static bool symbolize_unmatched_faults(struct fault_diff *diff, GError **error)
{
	g_autofree uint64_t *a = g_new0(uint64_t, diff->sides[0].count);
	g_autofree uint64_t *b = g_new0(uint64_t, diff->sides[1].count);

	return locate_faults(diff, (uint64_t *const[]){ a, b }, error);
}

bool diff_shared_run(struct fault_diff *diff, GError **error)
{
	bool same_tids;

	diff->relation = RUNS_SEPARATE;
	if (!kernel_releases_match(diff->sides[0].trace, diff->sides[1].trace) ||
	    !match_faults(diff, &same_tids))
		return true;
	find_partners(diff, 0, same_tids);
	find_partners(diff, 1, same_tids);
	for (int s = 0; s < 2; s++) {
		select_compared_threads(diff, s);
		classify_other_processes(&diff->sides[s]);
		classify_tracer_faults(diff, s);
		classify_outside_window(diff, s);
	}
	if (!symbolize_unmatched_faults(diff, error))
		return false;
	for (int s = 0; s < 2; s++) {
		classify_excluded_faults(diff, s);
		classify_lost_faults(diff, s);
		if (diff_is_sampled(diff))
			continue;
		classify_atomic_copy_faults(diff, s);
		classify_incomplete_faults(diff, s);
	}
	return true;
}
