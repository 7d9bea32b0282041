/* Splits a byte stream into records, and dispatches them to the sorter or the metadata parser. */
#pragma once

#include "formats/perf/ordered_events.h"
#include "formats/perf/perf_session.h"

struct scan_source {
	int fd;
	const char *name; /* of a directory's part, for messages; else NULL */
	uint64_t offset;
	uint64_t end;	       /* UINT64_MAX to read until EOF */
	bool is_stream;	       /* it cannot be read at an offset */
	struct bytes buffered; /* what was already read of a stream, from `offset` on */
	bool has_rounds;       /* FINISHED_ROUND covers all sources */
};

bool scan_records(struct perf_session *perf, struct ordered_events *order,
		  const struct scan_source *source, GError **error);
