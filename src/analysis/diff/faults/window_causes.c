#include "analysis/diff/faults/window_causes.h"

static bool can_record_event(const struct trace *trace, const char *event)
{
	return trace_has_feature(trace, TRACE_TASK_RECORDS) ||
	       trace_find_type(trace, ROLE_EVENT, event);
}

static bool is_root(const struct diff_side *side, const struct diff_thread *thread)
{
	const struct diff_thread *parent = diff_thread_get_parent(side, thread);

	return !parent || !parent->compared;
}

/* Whether `thread` and its partner are both roots of the compared process trees. */
static bool is_root_pair(const struct fault_diff *diff, int s, const struct diff_thread *thread)
{
	return thread->partner && is_root(&diff->sides[s], thread) &&
	       is_root(&diff->sides[!s], thread->partner);
}

/*
 * `end` is the index of the thread's first user fault in the new program. The kernel writes just
 * before it fill the new image, and perf counts them. Kernel reads fetch the old image's arguments.
 */
static void classify_old_image_faults(struct diff_side *side, const struct diff_thread *thread,
				      size_t end)
{
	bool loading = !trace_has_feature(side->trace, TRACE_SCOPE);

	while (end--) {
		struct diff_fault *item = diff_thread_get_fault(side, thread, end);

		loading &= item->fault.kernel_mode;
		if (!loading || item->fault.access != ACCESS_WRITE)
			classify_fault(item, CAUSE_BEFORE_START);
	}
}

/* Returns the index of the first fault after an exec (of `comm`, unless NULL), or SIZE_MAX. */
static size_t find_exec(const struct diff_side *side, const struct diff_thread *thread,
			const char *comm)
{
	for (size_t i = 0; i < thread->count; i++) {
		const struct stored_task *task = diff_thread_get_fault(side, thread, i)->fault.task;

		if (task->by_exec && (!comm || !g_strcmp0(comm, task->comm)))
			return i;
	}
	return SIZE_MAX;
}

static size_t skip_kernel_faults(const struct diff_side *side, const struct diff_thread *thread,
				 size_t index)
{
	while (index < thread->count &&
	       diff_thread_get_fault(side, thread, index)->fault.kernel_mode)
		index++;
	return index;
}

/* Hashes the IP page offsets of the next two user-mode faults; returns 0 if there are fewer. */
static uint64_t hash_startup_faults(const struct diff_side *side, const struct diff_thread *thread,
				    size_t index)
{
	uint64_t key = 1;

	for (int i = 0; i < 2; i++, index++) {
		index = skip_kernel_faults(side, thread, index);
		if (index >= thread->count)
			return 0;
		key = key_mix(key,
			      PAGE_OFFSET(diff_thread_get_fault(side, thread, index)->fault.ip));
	}
	return key;
}

/* Without exec events, a program's start is identified by its first faults, which never vary. */
static size_t find_startup_faults(const struct diff_side *side, const struct diff_thread *thread,
				  uint64_t key)
{
	for (size_t i = 0; key && i < thread->count; i++) {
		if (!diff_thread_get_fault(side, thread, i)->fault.kernel_mode &&
		    hash_startup_faults(side, thread, i) == key)
			return i;
	}
	return SIZE_MAX;
}

/* Classifies both threads' faults before the first exec of `thread`, if its partner has it too. */
static bool classify_before_first_exec(struct fault_diff *diff, int s,
				       const struct diff_thread *thread)
{
	struct diff_side *side = &diff->sides[s], *other = &diff->sides[!s];
	const size_t own = find_exec(side, thread, NULL);
	size_t other_index = SIZE_MAX;

	if (own == SIZE_MAX)
		return false;
	if (can_record_event(other->trace, "sched_process_exec"))
		other_index = find_exec(other, thread->partner,
					diff_thread_get_fault(side, thread, own)->fault.task->comm);
	else if (!side->coverage.from_exec && !diff_is_sampled(diff))
		other_index = find_startup_faults(other, thread->partner,
						  hash_startup_faults(side, thread, own));
	if (other_index == SIZE_MAX)
		return false;
	classify_old_image_faults(side, thread, own);
	classify_old_image_faults(other, thread->partner, other_index);
	return true;
}

void classify_before_exec(struct fault_diff *diff)
{
	for (size_t i = 0; i < diff->sides[0].trace->thread_count; i++) {
		const struct diff_thread *thread = &diff->sides[0].threads[i];

		if (is_root_pair(diff, 0, thread) && !classify_before_first_exec(diff, 0, thread))
			classify_before_first_exec(diff, 1, thread->partner);
	}
}

/* Returns the index of the first user-mode fault (at `location_key`, unless 0), or SIZE_MAX. */
static size_t find_user_fault(const struct diff_side *side, const struct diff_thread *thread,
			      const uint64_t *location_keys, uint64_t location_key)
{
	for (size_t i = 0; i < thread->count; i++) {
		if (!diff_thread_get_fault(side, thread, i)->fault.kernel_mode &&
		    (!location_key || location_keys[thread->faults[i]] == location_key))
			return i;
	}
	return SIZE_MAX;
}

void classify_before_entry(struct fault_diff *diff, uint64_t *const location_keys[2])
{
	const int s = trace_has_feature(diff->sides[0].trace, TRACE_SCOPE);
	struct diff_side *side = &diff->sides[s], *perf = &diff->sides[!s];

	if (!perf->coverage.from_exec || perf->method->sampled)
		return;
	for (size_t i = 0; i < side->trace->thread_count; i++) {
		const struct diff_thread *thread = &side->threads[i];

		if (!is_root_pair(diff, s, thread) || thread->thread->exec_ts)
			continue;

		const size_t first = find_user_fault(perf, thread->partner, NULL, 0);
		const uint64_t entry =
			first == SIZE_MAX ? 0 : location_keys[!s][thread->partner->faults[first]];
		const size_t end =
			entry ? find_user_fault(side, thread, location_keys[s], entry) : SIZE_MAX;

		if (end != SIZE_MAX)
			classify_old_image_faults(side, thread, end);
	}
}

/* Classifies leading or trailing faults if the partner's start or exit was not recorded. */
static void classify_unrecorded_ends(struct fault_diff *diff, int s,
				     const struct diff_thread *thread)
{
	struct diff_side *side = &diff->sides[s];
	const struct diff_side *other = &diff->sides[!s];
	const struct stored_thread *own = thread->thread, *partner = thread->partner->thread;
	const bool started_late = (own->start_ts || own->exec_ts) && !partner->start_ts &&
				  !partner->exec_ts &&
				  can_record_event(other->trace, "sched_process_exec");
	const bool stopped_early = own->end_ts && !partner->end_ts &&
				   can_record_event(other->trace, "sched_process_exit");

	for (size_t i = 0; started_late && i < thread->count &&
			   diff_thread_get_fault(side, thread, i)->cause != CAUSE_MATCHED;
	     i++)
		classify_fault(diff_thread_get_fault(side, thread, i), CAUSE_BEFORE_START);
	for (size_t i = thread->count;
	     stopped_early && i-- &&
	     diff_thread_get_fault(side, thread, i)->cause != CAUSE_MATCHED;)
		classify_fault(diff_thread_get_fault(side, thread, i), CAUSE_AFTER_END);
}

/*
 * A fault is lost if the other run has a loss interval between the partners of the adjacent matched
 * faults. A loop's faults are matched from its start, so the loss may be anywhere in the loop.
 */
static void classify_lost_faults(struct fault_diff *diff, int s, const struct diff_thread *thread,
				 uint64_t *lost_budget)
{
	struct diff_side *side = &diff->sides[s];
	const struct diff_side *other = &diff->sides[!s];
	int64_t before_loop = INT64_MIN, before = INT64_MIN;
	uint64_t loop_ip = 0;

	for (size_t i = 0, first_unmatched = 0; i <= thread->count; i++) {
		const struct diff_fault *item =
			i < thread->count ? diff_thread_get_fault(side, thread, i) : NULL;

		if (item && item->cause != CAUSE_MATCHED)
			continue;

		const int64_t after = item ? other->faults[item->partner].fault.ts : INT64_MAX;
		const bool gap =
			loss_intervals_overlap(&other->coverage.gaps, before_loop, after) ||
			(!item && other->coverage.has_untimed_losses);

		for (; gap && first_unmatched < i && *lost_budget; first_unmatched++) {
			struct diff_fault *missed =
				diff_thread_get_fault(side, thread, first_unmatched);

			*lost_budget -= is_unclassified(missed);
			classify_fault(missed, CAUSE_LOST);
		}
		first_unmatched = i + 1;
		if (item && item->fault.ip != loop_ip) {
			loop_ip = item->fault.ip;
			before_loop = before;
		}
		before = after;
	}
}

void classify_missed_faults(struct fault_diff *diff, int s)
{
	const struct diff_side *side = &diff->sides[s];
	uint64_t lost_budget = diff->sides[!s].coverage.lost;

	for (size_t i = 0; i < side->trace->thread_count; i++) {
		const struct diff_thread *thread = &side->threads[i];

		if (lost_budget)
			classify_lost_faults(diff, s, thread, &lost_budget);
		if (thread->partner && !diff->sides[!s].coverage.lost)
			classify_unrecorded_ends(diff, s, thread);
	}
}
