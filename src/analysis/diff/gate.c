#include "analysis/diff/gate.h"

#include <linux/perf_event.h>
#include <math.h>

double gate_get_record_weight(const struct stored_type *type)
{
	const struct sampling *sampling = &type->sampling;
	const bool is_clock = sampling->type == PERF_TYPE_SOFTWARE &&
			      (sampling->config == PERF_COUNT_SW_CPU_CLOCK ||
			       sampling->config == PERF_COUNT_SW_TASK_CLOCK);

	if (!type->sampled)
		return 1;
	if (!sampling->period)
		return INFINITY;
	if (!sampling->frequency_mode)
		return (double)sampling->period;
	/* The kernel converts a clock's frequency to a fixed period, and adjusts any other period.
	 */
	return is_clock ? 1e9 / (double)sampling->period : INFINITY;
}

double gate_get_max_missing(const struct trace *trace, double record_weight)
{
	double lost_count = 0;

	for (size_t i = 0; i < trace->diagnostics.list->len; i++) {
		const struct diagnostic *entry =
			&g_array_index(trace->diagnostics.list, struct diagnostic, i);
		const struct diagnostic_info *info = &diagnostic_table[entry->type];

		if (info->severity < SEVERITY_LOSS || !entry->count)
			continue;
		if (!info->counts_events)
			return INFINITY;
		lost_count += (double)entry->count;
	}
	return lost_count > 0 ? lost_count * record_weight : 0;
}

static bool exceeds_tolerance(double a, double b, double tolerance_percent)
{
	return !isinf(a) && 100 * (b - a) > tolerance_percent * a;
}

enum gate_result gate_evaluate(const struct gate_total totals[2], double tolerance_percent)
{
	const double a = (double)totals[0].recorded, b = (double)totals[1].recorded;

	if (exceeds_tolerance(a + totals[0].max_missing, b, tolerance_percent))
		return GATE_EXCEEDED;
	if (exceeds_tolerance(a, b + totals[1].max_missing, tolerance_percent))
		return GATE_UNDECIDED;
	return GATE_PASSED;
}
