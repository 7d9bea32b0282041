#include "analysis/diff/faults/excluded_faults.h"

/*
 * If one side has this many faults in a CPU mode and the other none, the other excluded that mode.
 */
#define MIN_FAULTS_FOR_EXCLUSION 10

void classify_other_processes(struct diff_side *side)
{
	for (size_t i = 0; i < side->count; i++) {
		if (!diff_get_thread(side, &side->faults[i])->compared)
			classify_fault(&side->faults[i], CAUSE_OTHER_PROCESS);
	}
}

/* perf stores its exclude flags, but a tracepoint that never fired looks like a disabled one. */
static bool is_mode_excluded(const struct fault_diff *diff, int s, bool kernel)
{
	const struct diff_side *side = &diff->sides[s];
	const struct fault_method *other = diff->sides[!s].method;
	size_t count = 0;

	if (other->stages[kernel] != STAGE_NONE)
		return false;
	if (other->stages[!kernel] != STAGE_EXCEPTION || diff->relation == RUNS_SHARED || !kernel)
		return true;
	for (size_t i = 0; i < side->count; i++)
		count += is_unclassified(&side->faults[i]) && side->faults[i].fault.kernel_mode;
	return count >= MIN_FAULTS_FOR_EXCLUSION;
}

void classify_excluded_faults(struct fault_diff *diff, int s)
{
	const bool excluded[] = { is_mode_excluded(diff, s, false),
				  is_mode_excluded(diff, s, true) };
	const struct fault_method *own = diff->sides[s].method, *other = diff->sides[!s].method;

	for (size_t i = 0; i < diff->sides[s].count; i++) {
		struct diff_fault *fault = &diff->sides[s].faults[i];
		const bool mode = fault->fault.kernel_mode;

		if (excluded[mode])
			classify_fault(fault, CAUSE_MODE_EXCLUDED);
		else if (fault->fault.kernel_address && own->stages[mode] == STAGE_EXCEPTION &&
			 other->stages[mode] > STAGE_EXCEPTION)
			classify_fault(fault, CAUSE_KERNEL_ADDRESS);
	}
}
