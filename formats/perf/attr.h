/* The perf_event_attrs of a perf.data, and the lookup of a record's attr. */
#pragma once

#include "formats/perf/perf_session.h"

/* Adds the attr in `data`, which may be shorter or longer than struct perf_event_attr. */
struct attr *attr_add(struct perf_session *perf, struct cursor data, GError **error);
void attr_destroy(void *attr);

/* Maps each 64-bit id in `ids` to `attr`. */
void attr_add_ids(struct perf_session *perf, struct attr *attr, struct cursor ids);

void attr_set_name(struct attr *attr, struct bytes name);

/* The attr of a kernel record, or NULL if its id is unknown. */
struct attr *attr_find_for_record(const struct perf_session *perf,
				  const struct perf_record *record);

/* A bit for each enum event_value that the attr's samples carry. */
uint32_t attr_get_value_mask(const struct attr *attr);

/* Returns the attr's event type, which the first call creates. */
const struct event_type *attr_get_event_type(struct perf_session *perf, struct attr *attr,
					     GError **error);

/*
 * Counts the bits of `mask` in sample_type. Each field before PERF_SAMPLE_READ is one 64-bit word.
 */
static inline size_t attr_count_words(const struct attr *attr, uint64_t mask)
{
	return __builtin_popcountll(attr->sampling.sample_type & mask);
}
