/* Reports how the clocks of traces relate. */
#pragma once

#include "import/clocks/clock_relation.h"

/* Appends a description such as "+26.127 ms, within 104.000 us (forks)". */
void clock_append_offset(GString *text, int64_t offset, int64_t uncertainty, const char *method);

/* Appends a sentence on how the aligned `trace` converts to `reference`. */
void clock_append_relation(GString *text, const struct clock_relation *relation,
			   const struct trace *trace, const struct trace *reference);
