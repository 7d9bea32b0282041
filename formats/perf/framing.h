/*
 * Validates record boundaries. perf.data has no checksums, and one corrupt size would turn all
 * later bytes into spurious records, so a record is accepted only if another starts at its end.
 */
#pragma once

#include "formats/perf/perf_session.h"

#define FRAMING_RUN 3 /* consecutive valid records required to resynchronize */

/* The functions below require this many bytes, or all that remain. */
#define FRAMING_LOOKAHEAD (FRAMING_RUN * (MAX_RECORD_SIZE + 1))

/* The kernel and perf number their records from 1, and simpleperf from 32769. */
static inline bool framing_is_known_type(const uint8_t *header, bool big_endian)
{
	const uint32_t type = load_uint(header, 4, big_endian);

	return (type & ~0x8000U) - 1 < 0xff;
}

/* Whether `rest` starts with a complete record. */
bool framing_has_complete_record(struct cursor rest);

/* Whether parsing can resume at `rest` after corruption: FRAMING_RUN records must be plausible. */
bool framing_can_resync(const struct perf_session *perf, struct cursor rest);

/* Reports corruption in the record that is being decoded. */
void framing_report_bad_record(const struct perf_session *perf, const char *message);
