/* Fills in a struct sched_coverage, before the state machine runs. */
#pragma once

#include "import/trackers/sched/sched_coverage.h"

/* sched_coverage_deinit() is safe after a failure. */
bool sched_coverage_load(struct sched_coverage *coverage, GError **error);
void sched_coverage_deinit(struct sched_coverage *coverage);
