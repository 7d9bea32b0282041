/* Evaluates --fail-above, allowing for the events that incomplete recordings may have lost. */
#pragma once

#include "store/read/trace.h"

/* One side's total lies between `recorded` and `recorded + max_missing`. */
struct gate_total {
	uint64_t recorded;
	double max_missing; /* INFINITY if the recording gives no bound */
};

enum gate_result {
	GATE_PASSED,
	GATE_EXCEEDED,
	GATE_UNDECIDED, /* the missing part could change the result */
};

/* Returns the occurrences or nanoseconds that one record represents; INFINITY if unbounded. */
double gate_get_record_weight(const struct stored_type *type);

/* Returns an upper bound on the weight that `trace` lost, given the maximum `record_weight`. */
double gate_get_max_missing(const struct trace *trace, double record_weight);

/* Whether side 1 exceeds side 0 by more than `tolerance_percent`. */
enum gate_result gate_evaluate(const struct gate_total totals[2], double tolerance_percent);
