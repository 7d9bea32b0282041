/* Valid data of a perf.data that is not stored. It is counted, and reported in `problems`. */
#pragma once

#include "model/diagnostics.h"

enum dropped_payload {
	DROPPED_AUX_SAMPLE,
	DROPPED_INTERRUPT_REGISTERS,
	DROPPED_USER_REGISTERS,
	DROPPED_SIMD_REGISTERS,
	DROPPED_RAW_DATA,
	DROPPED_COUNTER_VALUES,
	DROPPED_BRANCH_COUNTERS,
	DROPPED_READ_RECORD,
	DROPPED_NAMESPACES_RECORD,
	DROPPED_TEXT_POKE_RECORD,
	DROPPED_STAT_RECORD,
	DROPPED_SCHEDSTAT_RECORD,
	DROPPED_PAYLOAD_COUNT,
};

/* Adds a diagnostic for each nonzero element of `counts`. */
void dropped_report_counts(const uint64_t counts[DROPPED_PAYLOAD_COUNT],
			   struct diagnostics *diagnostics);
