/* Writes tracks as Trace Event JSON, one event per line, for Perfetto and chrome://tracing. */
#pragma once

#include "analysis/timeline/tracks.h"
#include "base/idmap.h"
#include "output/stream.h"

struct chrome_writer {
	struct track_sink sink;
	uint64_t items;
	int64_t origin; /* the time that is written as 0 */

	/* Private. */
	const struct trace *trace;
	struct stream *out;
	struct idmap leaders; /* pid to the thread group leader, which names the process */
	struct idmap named;   /* the pids and tids whose names have been written */
};

/* Writes the header. The trace's threads must be loaded. */
void chrome_writer_init(struct chrome_writer *writer, struct stream *out,
			const struct trace *trace);
void chrome_writer_deinit(struct chrome_writer *writer);

/* Writes the trailer. */
void chrome_writer_finish(struct chrome_writer *writer);
