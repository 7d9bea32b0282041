#include "formats/perf/dropped.h"

static const struct {
	const char *payload;
	const char *command; /* shows the payload */
} descriptions[DROPPED_PAYLOAD_COUNT] = {
	[DROPPED_AUX_SAMPLE] = { "the AUX data of samples", "perf script --itrace" },
	[DROPPED_INTERRUPT_REGISTERS] = { "the interrupt registers of samples",
					  "perf script -F +iregs" },
	[DROPPED_USER_REGISTERS] = { "the user registers of samples", "perf script -F +uregs" },
	[DROPPED_SIMD_REGISTERS] = { "the SIMD registers of samples", "perf report -D" },
	[DROPPED_RAW_DATA] = { "the raw data of samples that are not tracepoints",
			       "perf report -D" },
	[DROPPED_COUNTER_VALUES] = { "counter values without PERF_FORMAT_ID", "perf report -D" },
	[DROPPED_BRANCH_COUNTERS] = { "the branch counters of samples", "perf script -F +brcntr" },
	[DROPPED_READ_RECORD] = { "the per-thread counts of READ records", "perf report -T" },
	[DROPPED_NAMESPACES_RECORD] = { "NAMESPACES records",
					"perf script --show-namespace-events" },
	[DROPPED_TEXT_POKE_RECORD] = { "TEXT_POKE records", "perf script --show-text-poke-events" },
	[DROPPED_STAT_RECORD] = { "the counter values of STAT records", "perf stat report" },
	[DROPPED_SCHEDSTAT_RECORD] = { "SCHEDSTAT records", "perf sched stats report" },
};

void dropped_report_counts(const uint64_t counts[DROPPED_PAYLOAD_COUNT],
			   struct diagnostics *diagnostics)
{
	for (size_t i = 0; i < DROPPED_PAYLOAD_COUNT; i++) {
		if (counts[i])
			diagnostics_add(diagnostics, DIAGNOSTIC_DROPPED_PAYLOAD, counts[i],
					"tracedb does not store %s; use '%s'",
					descriptions[i].payload, descriptions[i].command);
	}
}
