#include "analysis/diff/faults/thread_pairing.h"

#include "base/cleanup.h"
#include "base/idmap.h"

#define MIN_PAGE_SIZE 4096

/* Maximum number of threads with one comm that are scored as partners. */
#define CANDIDATES_MAX 64

/* The page offsets of a thread's faulting IPs, which ASLR does not change. */
struct fingerprint {
	uint64_t bits[MIN_PAGE_SIZE / 64];
	uint64_t faults;
};

/* Linked lists of threads by key, each oldest first. */
struct thread_lists {
	struct idmap heads; /* maps a key to a thread index plus one */
	uint32_t *next;	    /* by thread index: the next thread index plus one, or 0 */
};

struct pairing {
	struct diff_side *own; /* the side with fewer threads, for which partners are searched */
	struct diff_side *other;
	struct thread_lists by_name;
	struct thread_lists by_parent_and_name;
	struct fingerprint **fingerprints; /* of the other side; computed on demand */
};

static void pairing_deinit(struct pairing *pairing)
{
	idmap_deinit(&pairing->by_name.heads);
	idmap_deinit(&pairing->by_parent_and_name.heads);
	g_free(pairing->by_name.next);
	g_free(pairing->by_parent_and_name.next);
	for (size_t i = 0; i < pairing->other->trace->thread_count; i++)
		g_free(pairing->fingerprints[i]);
	g_free(pairing->fingerprints);
}

static uint64_t hash_parent_and_comm(const struct stored_thread *parent, const char *comm)
{
	return key_mix_text(parent ? parent->index + 1 : 0, comm);
}

static void prepend_thread(struct thread_lists *thread_lists, uint64_t key, uint32_t index)
{
	thread_lists->next[index] = (uint32_t)idmap_get(&thread_lists->heads, key);
	idmap_put(&thread_lists->heads, key, index + 1);
}

/*
 * Returns the index plus one of the first unpaired thread in list `key`, or 0. Unlinks the paired
 * threads before it.
 */
static uint32_t find_first_unpaired(struct thread_lists *thread_lists, const struct diff_side *side,
				    uint64_t key)
{
	uint32_t position = (uint32_t)idmap_get(&thread_lists->heads, key);

	while (position && side->threads[position - 1].partner && thread_lists->next[position - 1])
		position = thread_lists->next[position - 1];
	if (position)
		idmap_put(&thread_lists->heads, key, position);
	return position && !side->threads[position - 1].partner ? position : 0;
}

/* Excludes perf and trace-cmd, which are in any system-wide trace, unless perf ran the command. */
static bool can_be_root(const struct diff_side *side, const struct diff_thread *thread)
{
	const char *comm = thread->thread->comm;

	return comm && thread->count &&
	       (side->coverage.from_exec || (strcmp(comm, "perf") && strcmp(comm, "trace-cmd")));
}

static void list_candidates(struct pairing *pairing)
{
	const struct diff_side *side = pairing->other;
	const size_t count = side->trace->thread_count;

	pairing->by_name.next = g_new(uint32_t, count);
	pairing->by_parent_and_name.next = g_new(uint32_t, count);
	pairing->fingerprints = g_new0(struct fingerprint *, count);
	for (uint32_t i = (uint32_t)count; i--;) {
		const struct stored_thread *thread = side->threads[i].thread;

		if (thread->comm && side->threads[i].count)
			prepend_thread(&pairing->by_name,
				       hash_parent_and_comm(NULL, side->threads[i].name), i);
		if (thread->parent &&
		    (side->threads[i].count || trace_has_feature(side->trace, TRACE_TASK_RECORDS)))
			prepend_thread(&pairing->by_parent_and_name,
				       hash_parent_and_comm(thread->parent, side->threads[i].name),
				       i);
	}
}

static struct fingerprint *compute_fingerprint(const struct diff_side *side,
					       const struct diff_thread *thread)
{
	struct fingerprint *fingerprint = g_new0(struct fingerprint, 1);

	for (size_t i = 0; i < thread->count; i++) {
		const struct fault *fault = &diff_thread_get_fault(side, thread, i)->fault;
		const uint64_t offset = fault->ip % MIN_PAGE_SIZE;

		if (fault->kernel_mode)
			continue;
		fingerprint->bits[offset / 64] |= UINT64_C(1) << offset % 64;
		fingerprint->faults += fault->weight;
	}
	return fingerprint;
}

/* Returns a score from 0 to 1. The fault count only breaks ties between threads with equal code. */
static double compute_similarity(const struct fingerprint *a, const struct fingerprint *b)
{
	const double sizes =
		(double)(MIN(a->faults, b->faults) + 1) / (double)(MAX(a->faults, b->faults) + 1);
	int both = 0, either = 1;

	for (size_t i = 0; i < G_N_ELEMENTS(a->bits); i++) {
		both += __builtin_popcountll(a->bits[i] & b->bits[i]);
		either += __builtin_popcountll(a->bits[i] | b->bits[i]);
	}
	return (2.0 * both / either + sizes) / 3;
}

static struct diff_thread *find_most_similar(struct pairing *pairing,
					     const struct diff_thread *thread, bool only_orphans)
{
	struct diff_side *other = pairing->other;
	g_autofree struct fingerprint *fingerprint = compute_fingerprint(pairing->own, thread);
	uint32_t position = find_first_unpaired(&pairing->by_name, other,
						hash_parent_and_comm(NULL, thread->name));
	struct diff_thread *best = NULL;
	double best_score = -1;

	for (size_t tried = 0; position && tried < CANDIDATES_MAX;
	     position = pairing->by_name.next[position - 1], tried++) {
		struct diff_thread *candidate = &other->threads[position - 1];

		if (candidate->partner || (only_orphans && candidate->thread->parent))
			continue;
		if (!pairing->fingerprints[position - 1])
			pairing->fingerprints[position - 1] = compute_fingerprint(other, candidate);

		const double score =
			compute_similarity(fingerprint, pairing->fingerprints[position - 1]);

		if (score > best_score) {
			best = candidate;
			best_score = score;
		}
	}
	return best;
}

static struct diff_thread *find_partner(struct pairing *pairing, const struct diff_thread *thread)
{
	const struct diff_thread *parent = diff_thread_get_parent(pairing->own, thread);
	const bool parent_is_paired = parent && parent->partner;

	if (!thread->count && !trace_has_feature(pairing->own->trace, TRACE_TASK_RECORDS))
		return NULL;
	if (parent_is_paired) {
		const uint32_t position = find_first_unpaired(
			&pairing->by_parent_and_name, pairing->other,
			hash_parent_and_comm(parent->partner->thread, thread->name));

		if (position)
			return &pairing->other->threads[position - 1];
	}
	return (parent_is_paired ? thread->count && thread->thread->comm
				 : can_be_root(pairing->own, thread))
		       ? find_most_similar(pairing, thread, parent_is_paired)
		       : NULL;
}

static size_t count_faulting_threads(const struct diff_side *side)
{
	size_t count = 0;

	for (size_t i = 0; i < side->trace->thread_count; i++)
		count += side->threads[i].count > 0;
	return count;
}

/*
 * trace-cmd -F without -c does not follow children, and a group read may not. The only evidence is
 * that the trace has a single thread.
 */
static bool is_following_children(const struct diff_side *side)
{
	if (!trace_has_feature(side->trace, TRACE_SCOPE) || side->method->only_counts)
		return count_faulting_threads(side) > 1;
	return side->coverage.system_wide || trace_has_feature(side->trace, TRACE_INHERITED);
}

/* A child that only one run has is a difference between the runs, not CAUSE_OTHER_PROCESS. */
static void select_compared_threads(struct diff_side *side, bool with_children)
{
	CLEANUP(idmap_deinit) struct idmap pids = { 0 };

	for (size_t i = 0; i < side->trace->thread_count; i++) {
		if (side->threads[i].partner && side->threads[i].thread->pid > 0)
			idmap_put(&pids, (uint32_t)side->threads[i].thread->pid, 1);
	}
	for (size_t i = 0; i < side->trace->thread_count; i++) {
		struct diff_thread *thread = &side->threads[i];
		const struct diff_thread *parent = diff_thread_get_parent(side, thread);

		thread->compared =
			thread->partner ||
			(with_children && ((parent && parent->compared) ||
					   idmap_get(&pids, (uint32_t)thread->thread->pid)));
	}
}

static void set_thread_names(struct fault_diff *diff, int s)
{
	for (size_t i = 0; i < diff->sides[s].trace->thread_count; i++) {
		struct diff_thread *thread = &diff->sides[s].threads[i];

		thread->name = binary_renames_map_comm(&diff->renames, s, thread->thread->comm);
	}
}

static bool is_mostly_paired(const struct diff_side *side)
{
	size_t paired = 0;

	for (size_t i = 0; i < side->trace->thread_count; i++)
		paired += side->threads[i].partner ? side->threads[i].count : 0;
	return paired * 2 >= side->count;
}

static void clear_thread_partners(struct diff_side *side)
{
	for (size_t i = 0; i < side->trace->thread_count; i++)
		side->threads[i].partner = NULL;
}

bool pair_threads(struct fault_diff *diff)
{
	const int s =
		count_faulting_threads(&diff->sides[1]) < count_faulting_threads(&diff->sides[0]);
	CLEANUP(pairing_deinit)
	struct pairing pairing = { .own = &diff->sides[s], .other = &diff->sides[!s] };

	set_thread_names(diff, 0);
	set_thread_names(diff, 1);
	list_candidates(&pairing);
	for (size_t i = 0; i < pairing.own->trace->thread_count; i++) {
		struct diff_thread *thread = &pairing.own->threads[i];

		struct diff_thread *partner = find_partner(&pairing, thread);

		if (!partner)
			continue;
		thread->partner = partner;
		partner->partner = thread;
	}
	/* Unrelated programs can still have a shell in common. */
	if (!is_mostly_paired(pairing.own) && !is_mostly_paired(pairing.other)) {
		clear_thread_partners(pairing.own);
		clear_thread_partners(pairing.other);
		return false;
	}
	select_compared_threads(pairing.own, is_following_children(pairing.other));
	select_compared_threads(pairing.other, is_following_children(pairing.own));
	return true;
}
