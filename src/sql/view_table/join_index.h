/*
 * An index of a view by equality constraints and time. It is divided by time into segments, which
 * are loaded when a search reaches them.
 */
#pragma once

#include "sql/view_table/row_segment.h"

struct join_index;

/*
 * The index holds the rows that satisfy `filter`, and is keyed by the constraints `keys`. It
 * borrows `query` and the arguments of `filter`. Unless `partitioned`, it has a single segment.
 */
struct join_index *join_index_create(struct source_query *query,
				     const struct source_request *filter, constraint_set keys,
				     bool partitioned, GError **error);
void join_index_destroy(struct join_index *index);

void join_index_start(struct join_index *index, const struct segment_search *search);

/*
 * Returns the fields of the next row, in order of time and valid until the next call. Returns NULL
 * after the last row, or after setting `error`.
 */
const struct value *join_index_step(struct join_index *index, GError **error);
