/*
 * The metadata of a perf.data: a file's feature sections, and the equivalent records in pipe mode.
 */
#pragma once

#include "formats/perf/perf_session.h"

/* Whether header_process_feature() handles `feature`. */
bool header_is_feature_supported(uint64_t feature);

/* Returns false if `data` is malformed. */
bool header_process_feature(struct perf_session *perf, uint64_t feature, struct cursor data);

/* Stores the tracepoint formats. Returns false if `data` is malformed. */
bool header_process_tracing_data(struct perf_session *perf, struct cursor data);

/* Processes a record that the recorder wrote, with a type of at least TYPE_FIRST_USER. */
bool header_process_user_record(struct perf_session *perf, struct perf_record record,
				GError **error);
