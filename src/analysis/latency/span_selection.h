/* The spans that a latency report reads, and the keys that describe them. */
#pragma once

#include "analysis/latency/event_pairs.h"
#include "analysis/stack_texts.h"

struct span_selection {
	const struct filter *filter;	  /* tests the start of a span */
	const struct pair_request *pairs; /* NULL for the stored spans */
	const char *kind;		  /* of stored spans; NULL for all */
	const char *name_glob;		  /* may be NULL */
	bool only_unpaired;		  /* keeps the spans without an end event */
};

enum latency_key {
	LATENCY_KEY_KIND,
	LATENCY_KEY_NAME,
	LATENCY_KEY_COMM,
	LATENCY_KEY_PID,
	LATENCY_KEY_TID,
	LATENCY_KEY_CPU,
	LATENCY_KEY_STACK,
	LATENCY_KEY_COUNT,
};

/* By enum latency_key; NULL-terminated. */
extern const char *const latency_key_names[];

struct span_counts {
	uint64_t selected;
	uint64_t truncated;
};

/* Visits the selected spans in no particular order, and adds them to `counts`. */
bool span_selection_visit(struct trace *trace, const struct span_selection *selection,
			  span_row_callback *visit, void *state, struct span_counts *counts,
			  GError **error);

/* Returns the value of `key` for `span`. Its text is interned in `stacks`. */
struct value span_row_get_key(const struct span_row *span, enum latency_key key,
			      struct stack_texts *stacks);

static inline struct column latency_get_duration_column(const struct trace *trace, const char *name)
{
	return (struct column){ .name = name, .unit = trace->ticks ? UNIT_PLAIN : UNIT_DURATION };
}
