/* Summarizes traces from their metadata tables, without scanning events. */
#pragma once

#include "store/read/trace.h"

struct trace_property {
	const char *name;
	struct value value;
	enum column_unit unit;
};

/*
 * Returns an array of struct trace_property about the recording and its machine. The strings belong
 * to `trace`.
 */
GArray *info_get_properties(const struct trace *trace);

/* Writes a row per event type, most frequent first. */
bool info_write_event_types(const struct trace *trace, struct row_sink *sink, GError **error);

/* Writes a row per trace. */
bool info_write_overview(const GPtrArray *traces, struct row_sink *sink, GError **error);

/* Writes a row per property, event type and diagnostic of each trace. */
bool info_write_items(const GPtrArray *traces, struct row_sink *sink, GError **error);
