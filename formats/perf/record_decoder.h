/* The kernel's records, of types below TYPE_FIRST_USER. */
#pragma once

#include "formats/perf/perf_session.h"

/* Sets `*ts` if the record has a timestamp. `perf` is a struct perf_session. */
void decode_record_time(void *perf, struct bytes bytes, uint64_t *ts);

/* Converts the record to a struct record and delivers it to the sink, or reports a diagnostic. */
bool decode_record(void *perf, const struct sorted_record *sorted, GError **error);

/* Reports the losses that are known only after the last record. */
void decode_finish(struct perf_session *perf);
