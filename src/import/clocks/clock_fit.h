/* Fits a map between two clocks to the occurrences that both traces recorded. */
#pragma once

#include "import/clocks/alignment.h"
#include "import/clocks/clock_evidence.h"

struct clock_fit_request {
	clock_evidence_reader *read_evidence;
	size_t min_pair_count;
	int64_t tolerance; /* maximum scatter of the offsets of valid pairs, apart from drift */
	int64_t latency;   /* bound on the constant delay between two tracers' timestamps */
	double max_drift;  /* bound on the relative difference of the clocks' rates */
};

struct clock_fit {
	size_t pair_count;  /* number of occurrences that both traces have, valid or not */
	bool is_consistent; /* enough pairs agree; the members below are valid only then */
	struct clock_map map;
	int64_t uncertainty; /* of `map`, wherever both traces were recording */
};

/* `fit` must be zeroed, and needs clock_fit_deinit() even after a failure. */
bool clock_fit_init(struct clock_fit *fit, struct trace *const traces[2],
		    const struct clock_fit_request *request, GError **error);
void clock_fit_deinit(struct clock_fit *fit);
