/* The callchain of a sample, of a deferred callchain record, or of off-CPU raw data. */
#pragma once

#include "formats/perf/perf_session.h"

/*
 * Reads a count and that many addresses into perf->addresses, and splits them at context markers.
 */
void sample_read_callchain(struct perf_session *perf, struct cursor *body, struct sample *sample);
