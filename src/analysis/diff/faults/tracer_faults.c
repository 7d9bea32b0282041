/*
 * A tracer that walks or copies a user stack reads user memory with fault handling disabled. If a
 * page is absent, the CPU faults and the tracepoint fires, but the kernel neither handles nor
 * counts the fault. The reading function has a different name in each kernel, and often other
 * callers, so such a fault is identified by its context:
 *
 * - its kernel stack contains a stack walker; or
 * - ftrace recorded a user stack for all other events, as it does not unwind recursively; or
 * - at its IP, unhandled faults repeatedly follow samples that have user stacks.
 */
#include "analysis/diff/faults/tracer_faults.h"

#include "base/cleanup.h"
#include "base/idmap.h"
#include "symbolize/kernel/kernel_symbol_class.h"

/* Minimum number of faults at one IP to classify it as a tracer access. */
#define MIN_VOTES 3

/* One unhandled read is not enough: a futex operation also reads with fault handling disabled. */
#define MIN_ATOMIC_VOTES 2

#define PAGE_BITS 12

enum stack_flag {
	STACK_FLAG_CACHED = 1,
	STACK_FLAG_WALKER = 2,
	STACK_FLAG_USER = 4,
};

/* Counts for one kernel IP at one preempt count. */
struct read_ip_stats {
	uint32_t candidate_count;
	uint32_t votes;
	uint32_t repeats;
};

struct fault_context {
	bool atomic;  /* in atomic context, so the kernel could not handle it */
	bool repeats; /* the same read faulted before, so it was not handled */
	bool retried; /* the kernel then faulted the page in, so it needed the data */
	bool sampled; /* the other side recorded the user stack of the thread's previous fault */
};

struct tracer_detector {
	const struct fault_diff *diff;
	struct diff_side *side;
	const struct diff_side *other;
	struct idmap stack_flags; /* enum stack_flag bits, by stack id */
	struct idmap ip_stats_index;
	GArray *ip_stats;
	uint8_t min_preempt_count; /* perf adds one to all */
	bool has_preempt_count;	   /* without CONFIG_PREEMPT_COUNT, the count is always 0 */
	bool own_has_user_stacks;
	bool other_has_user_stacks;
};

static void tracer_detector_deinit(struct tracer_detector *detector)
{
	idmap_deinit(&detector->stack_flags);
	idmap_deinit(&detector->ip_stats_index);
	g_array_unref(detector->ip_stats);
}

static bool is_stack_walker(const char *symbol)
{
	return kernel_symbol_has_class(symbol, KSYM_STACK_WALKER);
}

static uint64_t get_stack_flags(struct tracer_detector *detector, const struct fault *fault)
{
	struct stack_table *table = fault_reader_get_stack_table(detector->side->reader);
	uint64_t stack_flags = idmap_get(&detector->stack_flags, fault->stack_id);

	if (stack_flags)
		return stack_flags;

	const struct stack *stack = stack_table_get_stack(table, fault->stack_id);

	stack_flags = STACK_FLAG_CACHED;
	for (uint32_t i = 0; stack && i < stack->depth; i++) {
		const struct frame *frame = stack_table_get_frame(table, stack->frames[i]);

		if (frame->context == CONTEXT_USER)
			stack_flags |= STACK_FLAG_USER;
		else if (is_stack_walker(frame->symbol))
			stack_flags |= STACK_FLAG_WALKER;
	}
	idmap_put(&detector->stack_flags, fault->stack_id, stack_flags);
	return stack_flags;
}

static bool has_user_stacks(const struct trace *trace)
{
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct sampling *sampling =
			&((const struct stored_type *)trace->types->pdata[i])->sampling;

		if (sampling->user_callchain || sampling->user_stack_size)
			return true;
	}
	return false;
}

static void detect_recording_setup(struct tracer_detector *detector)
{
	const struct diff_side *side = detector->side;
	size_t in_user_mode = 0, walked = 0;
	uint8_t max_preempt_count = 0;

	detector->min_preempt_count =
		trace_has_feature(side->trace, TRACE_EXACT_PREEMPT_COUNT) ? 0 : UINT8_MAX;
	for (size_t i = 0; i < side->count; i++) {
		const struct fault *fault = &side->faults[i].fault;

		detector->min_preempt_count =
			MIN(detector->min_preempt_count, fault->preempt_count);
		max_preempt_count = MAX(max_preempt_count, fault->preempt_count);
		in_user_mode += !fault->kernel_mode;
		walked += !fault->kernel_mode && get_stack_flags(detector, fault) & STACK_FLAG_USER;
	}
	detector->has_preempt_count = max_preempt_count > detector->min_preempt_count;
	detector->own_has_user_stacks = trace_has_feature(side->trace, TRACE_STACK_RECORDS) &&
					walked * 10 > in_user_mode * 9;
	detector->other_has_user_stacks =
		detector->diff->relation == RUNS_SHARED && has_user_stacks(detector->other->trace);
}

static bool is_candidate(const struct diff_fault *item)
{
	return (is_unclassified(item) || item->cause == CAUSE_TRACER) && item->fault.kernel_mode &&
	       item->fault.access == ACCESS_READ && !item->fault.kernel_address;
}

static struct read_ip_stats *get_ip_stats(struct tracer_detector *detector,
					  const struct fault *fault)
{
	const uint64_t key = key_mix(fault->ip, fault->preempt_count);

	if (!idmap_get(&detector->ip_stats_index, key)) {
		g_array_set_size(detector->ip_stats, detector->ip_stats->len + 1);
		idmap_put(&detector->ip_stats_index, key, detector->ip_stats->len);
	}
	return &g_array_index(detector->ip_stats, struct read_ip_stats,
			      idmap_get(&detector->ip_stats_index, key) - 1);
}

/* A copy that falls back to single bytes also faults twice on a page, but neither is handled. */
static bool is_retry(const struct fault *fault, const struct diff_fault *next)
{
	return next->fault.kernel_mode &&
	       next->fault.address >> PAGE_BITS == fault->address >> PAGE_BITS &&
	       (next->partner != NO_PARTNER || next->fault.preempt_count < fault->preempt_count);
}

/* Whether the other side would have counted the fault, had the kernel handled it. */
static bool would_be_counted(const struct tracer_detector *detector)
{
	const struct fault_method *method = detector->other->method;

	return method->stages[true] > STAGE_EXCEPTION && method->stages[true] < STAGE_MAJOR &&
	       !method->sampled && !detector->other->coverage.lost;
}

static void count_vote(struct tracer_detector *detector, struct diff_fault *item,
		       const struct fault_context *context)
{
	struct read_ip_stats *stats = get_ip_stats(detector, &item->fault);
	const bool unhandled = context->atomic || context->repeats || would_be_counted(detector);

	stats->candidate_count++;
	stats->repeats += context->repeats;
	if (detector->other_has_user_stacks)
		stats->votes += item->fault.in_interrupt ||
				(context->sampled && unhandled && !context->retried);
	else if (detector->diff->relation != RUNS_SHARED)
		stats->votes += context->atomic && !context->retried;
}

static bool is_tracer_ip(const struct tracer_detector *detector, const struct read_ip_stats *stats,
			 bool atomic)
{
	/*
	 * If the other side has losses or a period above 1, many walks follow unrecorded samples.
	 */
	const bool all_samples =
		!detector->other->coverage.lost && !detector->other->method->sampled;

	if (!detector->other_has_user_stacks)
		return stats->votes * 2 >= stats->candidate_count && stats->repeats >= MIN_VOTES &&
		       stats->votes >= MIN_VOTES;
	if (stats->votes * 2 < stats->candidate_count)
		return atomic && !all_samples && stats->votes >= MIN_VOTES;
	return stats->votes >= (atomic ? MIN_ATOMIC_VOTES : MIN_VOTES);
}

static void classify_candidate(struct tracer_detector *detector, struct diff_fault *item,
			       const struct fault_context *context)
{
	const uint64_t stack_flags = get_stack_flags(detector, &item->fault);
	const bool within_walk = detector->own_has_user_stacks &&
				 !(stack_flags & STACK_FLAG_USER) &&
				 (context->atomic || !detector->has_preempt_count);
	const bool fits_tracer_pattern =
		context->sampled || ((context->atomic || context->repeats) && !context->retried);

	if (stack_flags & STACK_FLAG_WALKER || is_stack_walker(item->fault.frame->symbol) ||
	    within_walk ||
	    (fits_tracer_pattern &&
	     is_tracer_ip(detector, get_ip_stats(detector, &item->fault), context->atomic)))
		item->cause = CAUSE_TRACER;
}

static void visit_candidates(struct tracer_detector *detector, const struct diff_thread *thread,
			     void (*visit)(struct tracer_detector *, struct diff_fault *,
					   const struct fault_context *))
{
	const struct fault *last_candidate = NULL;
	bool sampled = false;

	for (size_t i = 0; i < thread->count; i++) {
		struct diff_fault *item = diff_thread_get_fault(detector->side, thread, i);
		const struct fault *fault = &item->fault;

		if (is_candidate(item)) {
			const struct fault_context context = {
				.atomic = fault->preempt_count > detector->min_preempt_count,
				.repeats = last_candidate && last_candidate->ip == fault->ip &&
					   last_candidate->address == fault->address,
				.retried = i + 1 < thread->count &&
					   is_retry(fault, diff_thread_get_fault(detector->side,
										 thread, i + 1)),
				.sampled = sampled,
			};

			visit(detector, item, &context);
			last_candidate = fault;
		} else {
			sampled = detector->other_has_user_stacks && item->partner != NO_PARTNER;
		}
	}
}

void classify_tracer_faults(struct fault_diff *diff, int s)
{
	CLEANUP(tracer_detector_deinit)
	struct tracer_detector detector = {
		.diff = diff,
		.side = &diff->sides[s],
		.other = &diff->sides[!s],
		.ip_stats = g_array_new(FALSE, TRUE, sizeof(struct read_ip_stats)),
	};
	const struct diff_side *side = detector.side;

	if (side->method->stages[true] != STAGE_EXCEPTION)
		return;
	detect_recording_setup(&detector);
	for (size_t i = 0; i < side->trace->thread_count; i++)
		visit_candidates(&detector, &side->threads[i], count_vote);
	for (size_t i = 0; i < side->trace->thread_count; i++)
		visit_candidates(&detector, &side->threads[i], classify_candidate);
}
