/* Reads the times of a trace's spans of any kind from the view `spans`. */
#pragma once

#include "store/read/trace.h"

enum span_query_column {
	SPAN_QUERY_TS,
	SPAN_QUERY_DUR,
	SPAN_QUERY_TID,
	SPAN_QUERY_CPU,
	SPAN_QUERY_NAME,
};

/* Selects the spans of `kind`, in no particular order. */
sqlite3_stmt *span_query_prepare(const struct trace *trace, const char *kind, GError **error);

/* Selects the distinct kinds of the trace's spans, in alphabetical order. */
sqlite3_stmt *span_query_prepare_kinds(const struct trace *trace, GError **error);
