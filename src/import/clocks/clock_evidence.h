/* Reads the occurrences that two recordings of one run may both have, to compare their clocks. */
#pragma once

#include "store/read/trace.h"

/*
 * Each function fills `events`, two arrays of struct match_event, from the corresponding `traces`,
 * in no particular order. It omits keys that occur more than once in a trace.
 */
typedef bool clock_evidence_reader(struct trace *const traces[2], GArray *const events[2],
				   GError **error);

/* These two read the same bounded subset of the keys from both traces. */
clock_evidence_reader clock_evidence_read_tracepoints;
clock_evidence_reader clock_evidence_read_faults;

/* Forks, execs and exits, whether from perf's task records or from tracepoints. */
clock_evidence_reader clock_evidence_read_tasks;
clock_evidence_reader clock_evidence_read_forks;
