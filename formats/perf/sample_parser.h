#pragma once

#include "formats/perf/perf_session.h"

/* Delivers a PERF_RECORD_SAMPLE as one event, or as one for each counter whose value changed. */
bool sample_deliver(struct perf_session *perf, struct attr *attr, struct perf_record record,
		    GError **error);
