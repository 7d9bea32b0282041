#include "analysis/diff/faults/failed_faults.h"

#include "base/cleanup.h"
#include "store/read/scan.h"
#include "store/read/stored_maps.h"

#include <signal.h>

/* Signal numbers on x86, arm and most other architectures. */
#define SIGNAL_BUS 7
#define SIGNAL_SEGV 11

#define PAGE 4096

/*
 * A larger PROT_NONE map is a reservation, of which two runs may have committed different amounts.
 */
#define GUARD_SIZE_MAX (64 << 10)

/*
 * An address is translated to the other run by a matched fault within these distances, in bytes and
 * in faults.
 */
#define MAX_REFERENCE_DISTANCE (2 << 20)
#define MAX_REFERENCE_FAULTS 32

static bool could_have_failed(const struct fault_diff *diff, int s, const struct diff_fault *item)
{
	const bool mode = item->fault.kernel_mode;

	return is_unclassified(item) && diff->sides[s].method->stages[mode] < STAGE_COMPLETED &&
	       diff->sides[!s].method->stages[mode] >= STAGE_COMPLETED;
}

/* Returns the last fault of the thread of `row` before that row, or NULL. */
static struct diff_fault *find_previous_fault(const struct diff_side *side,
					      const struct scan_row *row)
{
	const struct diff_thread *thread = &side->threads[row->task->thread->index];
	size_t low = 0, high = thread->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (diff_thread_get_fault(side, thread, middle)->fault.id < row->id)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? diff_thread_get_fault(side, thread, low - 1) : NULL;
}

/* A positive si_code means that the kernel sent the signal, not kill(2). */
static bool classify_signalled_faults(struct fault_diff *diff, int s, GError **error)
{
	struct diff_side *side = &diff->sides[s];
	const struct stored_type *signals =
		trace_find_type(side->trace, ROLE_EVENT, "signal_generate")
			?: trace_find_type(side->trace, ROLE_EVENT, "signal_deliver");
	g_autoptr(Scan) scan = scan_create(side->trace, NULL, error);

	if (!scan)
		return false;
	if (signals && !scan_add(scan, signals, SCAN_COLUMNS("f_sig", "f_code"), NULL, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		const int64_t signal = scan_get_integer(row, 0), code = scan_get_integer(row, 1);
		struct diff_fault *item = find_previous_fault(side, row);

		if ((signal == SIGNAL_SEGV || signal == SIGNAL_BUS) && code > 0 &&
		    code < SI_KERNEL && item && !item->fault.kernel_mode &&
		    could_have_failed(diff, s, item))
			item->cause = CAUSE_NOT_COMPLETED;
	}
	return scan_finish(scan, error);
}

/* The maps of one side. The PROT_NONE maps are few, so checking them first avoids most lookups. */
struct guards {
	struct stored_maps forbidden;
	struct stored_maps all;
};

static bool guards_init(struct guards *guards, const struct diff_side *side, GError **error)
{
	struct stack_table *names = fault_reader_get_stack_table(side->reader);

	if (!stored_maps_init(&guards->forbidden, side->trace, names, MAPS_PROT_NONE, error))
		return false;
	return stored_maps_init(&guards->all, side->trace, names, MAPS_ALL, error);
}

static void guards_deinit(struct guards *guards)
{
	stored_maps_deinit(&guards->forbidden);
	stored_maps_deinit(&guards->all);
}

static bool is_inaccessible(const struct guards *guards, const struct fault *fault,
			    uint64_t address, uint64_t size_max)
{
	const struct stored_thread *thread = fault->task->thread;
	const struct stored_map *map =
		stored_maps_find(&guards->forbidden, thread, address, fault->ts)
			? stored_maps_find(&guards->all, thread, address, fault->ts)
			: NULL;

	return map && map->forbidden && map->end - map->start <= size_max;
}

/*
 * For a side without maps: whether the other run has a guard page at the corresponding address,
 * measured from the nearest preceding fault that both runs have.
 */
static bool is_guard_page_in_other_run(const struct fault_diff *diff, int s,
				       const struct diff_thread *thread, size_t index,
				       const struct guards *guards)
{
	const struct diff_side *side = &diff->sides[s];
	const struct diff_fault *others = diff->sides[!s].faults;
	uint32_t next = NO_PARTNER;
	const uint64_t address = diff_thread_get_fault(side, thread, index)->fault.address;
	uint64_t min_distance = MAX_REFERENCE_DISTANCE, other_address = 0;

	for (size_t i = index - MIN(index, MAX_REFERENCE_FAULTS);
	     i < MIN(thread->count, index + MAX_REFERENCE_FAULTS) && next == NO_PARTNER; i++) {
		const struct diff_fault *item = diff_thread_get_fault(side, thread, i);
		const uint64_t distance =
			MIN(address - item->fault.address, item->fault.address - address);

		if (item->partner != NO_PARTNER && i > index) {
			next = item->partner;
		} else if (item->partner != NO_PARTNER && distance < min_distance) {
			min_distance = distance;
			other_address = others[item->partner].fault.address +
					(address - item->fault.address);
		}
	}
	return next != NO_PARTNER && other_address &&
	       is_inaccessible(guards, &others[next].fault, other_address, GUARD_SIZE_MAX);
}

static bool is_known_failure(const struct fault *fault)
{
	return fault->outcome == OUTCOME_FAILED || fault->kernel_address ||
	       (fault->has_address && fault->address < PAGE);
}

bool classify_failed_faults(struct fault_diff *diff, int s, GError **error)
{
	struct diff_side *side = &diff->sides[s];
	const enum fault_stage *stages = diff->sides[!s].method->stages;
	const bool own_maps = trace_has_feature(side->trace, TRACE_MAPS) &&
			      side->method->stages[0] == STAGE_HANDLER;
	CLEANUP(guards_deinit) struct guards guards = { 0 };

	if (MAX(stages[0], stages[1]) < STAGE_COMPLETED)
		return true;
	if (!guards_init(&guards, own_maps ? side : &diff->sides[!s], error))
		return false;
	for (size_t t = 0; t < side->trace->thread_count; t++) {
		const struct diff_thread *thread = &side->threads[t];

		for (size_t i = 0; i < thread->count; i++) {
			struct diff_fault *item = diff_thread_get_fault(side, thread, i);
			const struct fault *fault = &item->fault;

			if (could_have_failed(diff, s, item) &&
			    (is_known_failure(fault) ||
			     (own_maps ? is_inaccessible(&guards, fault, fault->address, UINT64_MAX)
				       : is_guard_page_in_other_run(diff, s, thread, i, &guards))))
				item->cause = CAUSE_NOT_COMPLETED;
		}
	}
	return classify_signalled_faults(diff, s, error);
}

/* A handled fault does not repeat, so a retry on the same page shows that `fault` failed. */
static bool is_retried(const struct fault *fault, const struct diff_fault *next)
{
	return next->cause == CAUSE_MATCHED && next->fault.kernel_mode &&
	       next->fault.ip != fault->ip && next->fault.access == fault->access &&
	       next->fault.address / PAGE == fault->address / PAGE;
}

void classify_atomic_copy_faults(struct fault_diff *diff, int s)
{
	struct diff_side *side = &diff->sides[s];

	if (side->method->stages[true] != STAGE_EXCEPTION ||
	    diff->sides[!s].method->stages[true] <= STAGE_EXCEPTION)
		return;
	for (size_t t = 0; t < side->trace->thread_count; t++) {
		const struct diff_thread *thread = &side->threads[t];

		for (size_t i = 0, next = 0; i < thread->count; i++) {
			struct diff_fault *item = diff_thread_get_fault(side, thread, i);

			if (!is_unclassified(item) || !item->fault.kernel_mode)
				continue;
			for (next = MAX(next, i + 1);
			     next < thread->count &&
			     diff_thread_get_fault(side, thread, next)->cause == CAUSE_TRACER;)
				next++;
			if (next < thread->count &&
			    is_retried(&item->fault, diff_thread_get_fault(side, thread, next)))
				item->cause = CAUSE_NOT_COMPLETED;
		}
	}
}
