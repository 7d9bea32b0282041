#include "analysis/diff/faults/fault_diff.h"

#include "analysis/diff/faults/separate_runs.h"
#include "analysis/diff/faults/shared_run.h"
#include "model/span_set.h"

const char *const fault_cause_names[] = {
	"matched", "other-process", "before-start",   "after-end",
	"tracer",  "mode-excluded", "kernel-address", "not-completed",
	"sampled", "lost",	    "unmatched",      NULL,
};

static void index_faults_by_thread(struct diff_side *side)
{
	uint32_t *next = side->by_thread;

	for (size_t i = 0; i < side->trace->thread_count; i++)
		side->threads[i].count = 0;
	for (size_t i = 0; i < side->count; i++)
		diff_get_thread(side, &side->faults[i])->count++;
	for (size_t i = 0; i < side->trace->thread_count; i++) {
		side->threads[i].faults = next;
		next += side->threads[i].count;
		side->threads[i].count = 0;
	}
	for (size_t i = 0; i < side->count; i++) {
		struct diff_thread *thread = diff_get_thread(side, &side->faults[i]);

		thread->faults[thread->count++] = (uint32_t)i;
	}
}

static bool read_faults(struct diff_side *side, GError **error)
{
	const uint64_t rows = side->method->rows;

	side->faults = rows < NO_PARTNER ? g_try_new(struct diff_fault, rows + 1) : NULL;
	if (!side->faults)
		return fail(
			error,
			"%s has too many faults to compare in memory; import a part of it with --time",
			side->trace->name);
	side->count = 0;
	for (const struct fault *fault; (fault = fault_reader_next(side->reader));) {
		if (side->count == rows)
			return trace_fail_damaged(side->trace, error);
		side->faults[side->count++] = (struct diff_fault){ .fault = *fault,
								   .partner = NO_PARTNER,
								   .cause = CAUSE_UNMATCHED };
	}
	return fault_reader_finish(side->reader, error);
}

static bool side_init(struct diff_side *side, struct trace *trace, const struct filter *filter,
		      GError **error)
{
	const struct filter event_filter = { .events = filter ? filter->events : NULL };

	side->trace = trace;
	side->reader = fault_reader_create(trace, &event_filter, error);
	if (!side->reader)
		return false;
	if (!coverage_init(&side->coverage, trace, error))
		return false;
	side->method = fault_reader_get_method(side->reader);
	if (!side->method->rows)
		return fail(error, "%s has no page faults%s; " FAULTS_REMEDY, trace->name,
			    event_filter.events ? " among the events of --event" : "");
	if (!read_faults(side, error))
		return false;
	side->by_thread = g_new(uint32_t, side->count + 1);
	side->threads = g_new0(struct diff_thread, trace->thread_count);
	for (size_t i = 0; i < trace->thread_count; i++)
		side->threads[i].thread = &trace->threads[i];
	index_faults_by_thread(side);
	return true;
}

static bool matches_filter(const struct diff_side *side, const struct diff_fault *item,
			   const struct filter *filter)
{
	const struct time_window window = filter_get_window(filter, side->trace->first_ts);
	const struct fault *fault = &item->fault;
	const struct diff_thread *thread = diff_get_thread(side, item);
	const struct stored_thread *partner = (thread->partner ?: thread)->thread;

	return fault->ts >= window.from && fault->ts <= window.to &&
	       span_set_contains(
		       filter_get_spans(filter, side->trace),
		       (struct span_owner){ .tid = thread->thread->tid, .cpu = fault->cpu },
		       fault->ts) &&
	       filter_has_cpu(filter, fault->cpu < 0 ? UNKNOWN_ID : fault->cpu) &&
	       (filter_has_task(filter, thread->thread->pid, thread->thread->tid,
				fault->task->comm) ||
		filter_has_task(filter, partner->pid, partner->tid, fault->task->comm));
}

static void apply_filter(struct fault_diff *diff, const struct filter *filter)
{
	g_autofree uint32_t *moved = g_new(uint32_t, diff->sides[0].count + diff->sides[1].count);
	uint32_t *const moved_to[] = { moved, moved + diff->sides[0].count };

	for (int s = 0; s < 2; s++) {
		const struct diff_side *side = &diff->sides[s], *other = &diff->sides[!s];

		for (uint32_t i = 0, kept = 0; i < side->count; i++) {
			const struct diff_fault *fault = &side->faults[i];
			const bool keep =
				matches_filter(side, fault, filter) ||
				(fault->partner != NO_PARTNER &&
				 matches_filter(other, &other->faults[fault->partner], filter));

			moved_to[s][i] = keep ? kept++ : NO_PARTNER;
		}
	}
	for (int s = 0; s < 2; s++) {
		struct diff_side *side = &diff->sides[s];
		size_t kept = 0;

		for (size_t i = 0; i < side->count; i++) {
			struct diff_fault fault = side->faults[i];

			if (fault.partner != NO_PARTNER)
				fault.partner = moved_to[!s][fault.partner];
			if (moved_to[s][i] != NO_PARTNER)
				side->faults[kept++] = fault;
		}
		side->count = kept;
		index_faults_by_thread(side);
	}
}

/* A sample represents several faults, so comparable faults are not paired if a side is sampled. */
static void classify_sampled_faults(struct diff_side *side)
{
	for (size_t i = 0; i < side->count; i++) {
		struct diff_fault *fault = &side->faults[i];

		fault->partner = NO_PARTNER;
		if (is_unclassified(fault) || fault->cause == CAUSE_MATCHED)
			fault->cause = CAUSE_SAMPLED;
	}
}

static void sum_by_cause(struct diff_side *side)
{
	for (size_t i = 0; i < side->count; i++) {
		side->by_cause[side->faults[i].cause] += side->faults[i].fault.weight;
		side->total += side->faults[i].fault.weight;
	}
}

uint64_t diff_side_count(const struct diff_side *side, uint32_t causes)
{
	uint64_t count = 0;

	for (enum fault_cause cause = 0; cause < CAUSE_COUNT; cause++)
		count += causes & 1U << cause ? side->by_cause[cause] : 0;
	return count;
}

struct fault_diff *fault_diff_create(struct trace *a, struct trace *b, const struct filter *filter,
				     GError **error)
{
	g_autoptr(FaultDiff) diff = g_new0(struct fault_diff, 1);

	diff->frames = g_ptr_array_new_with_free_func(g_free);
	if (!binary_renames_init(&diff->renames, a, b, error))
		return NULL;
	if (!side_init(&diff->sides[0], a, filter, error))
		return NULL;
	if (!side_init(&diff->sides[1], b, filter, error))
		return NULL;
	if (!diff_shared_run(diff, error))
		return NULL;
	if (diff->relation != RUNS_SHARED && !diff_separate_runs(diff, error))
		return NULL;
	for (int s = 0; s < 2; s++) {
		if (!fault_reader_finish(diff->sides[s].reader, error))
			return NULL;
		if (diff_is_sampled(diff))
			classify_sampled_faults(&diff->sides[s]);
	}
	if (!filter_is_empty(filter))
		apply_filter(diff, filter);
	sum_by_cause(&diff->sides[0]);
	sum_by_cause(&diff->sides[1]);
	return g_steal_pointer(&diff);
}

void fault_diff_destroy(struct fault_diff *diff)
{
	if (!diff)
		return;
	for (struct diff_side *side = diff->sides; side < diff->sides + 2; side++) {
		fault_reader_destroy(side->reader);
		coverage_deinit(&side->coverage);
		g_free(side->faults);
		g_free(side->threads);
		g_free(side->by_thread);
	}
	clock_map_deinit(&diff->clocks);
	binary_renames_deinit(&diff->renames);
	g_ptr_array_unref(diff->frames);
	g_free(diff);
}
