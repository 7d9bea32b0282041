#include "sql/view_table/join_index.h"

#include "sql/view_table/segment_cache.h"

struct join_index {
	struct source_query *query;
	struct source_request filter;
	struct segment_layout layout;
	GArray *segment_starts; /* of int64_t */
	struct segment_cache cache;

	struct segment_search search;
	struct row_span remaining_segments;
	const struct row_segment *segment; /* NULL before the search's first */
	struct row_span remaining_rows;	   /* of `segment` */
	struct value *values;
};

static struct segment_layout choose_layout(const struct source_query *query, constraint_set keys)
{
	struct segment_layout layout = { .field_count = query->field_count,
					 .end_field = NO_COLUMN };

	for (size_t i = 0; i < query->plan->constraint_count; i++) {
		const struct view_constraint *constraint = &query->plan->constraints[i];

		if (constraint_set_contains(keys, i))
			layout.key_fields[layout.key_count++] = query->fields[constraint->column];
		if (constraint->role == CONSTRAINT_MIN_END)
			layout.end_field = query->fields[constraint->column];
	}
	return layout;
}

static GArray *choose_segment_starts(struct source_query *query, bool partitioned, GError **error)
{
	const int64_t start = NULL_TIMESTAMP;

	if (!partitioned)
		return g_array_append_val(g_array_new(false, false, sizeof(start)), start);

	const struct time_index *time_index = source_query_get_time_index(query, error);

	return time_index ? time_index_partition(time_index) : NULL;
}

struct join_index *join_index_create(struct source_query *query,
				     const struct source_request *filter, constraint_set keys,
				     bool partitioned, GError **error)
{
	GArray *segment_starts = choose_segment_starts(query, partitioned, error);

	if (!segment_starts)
		return NULL;

	struct join_index *index = g_new(struct join_index, 1);

	*index = (struct join_index){
		.query = query,
		.filter = *filter,
		.layout = choose_layout(query, keys),
		.segment_starts = segment_starts,
		.values = g_new(struct value, query->field_count),
	};
	segment_cache_init(&index->cache, segment_starts->len);
	return index;
}

void join_index_destroy(struct join_index *index)
{
	segment_cache_deinit(&index->cache);
	g_array_unref(index->segment_starts);
	g_free(index->values);
	g_free(index);
}

void join_index_start(struct join_index *index, const struct segment_search *search)
{
	index->search = *search;
	index->segment = NULL;
	index->remaining_segments = (struct row_span){
		.begin = time_partition_find(index->segment_starts, search->times.first),
		.end = time_partition_find(index->segment_starts, search->times.last) + 1,
	};
}

static const struct row_segment *load_segment(struct join_index *index, size_t number,
					      GError **error)
{
	const int64_t *starts = &g_array_index(index->segment_starts, int64_t, number);
	struct source_request request = index->filter;

	request.times.first = MAX(request.times.first, starts[0]);
	if (number + 1 < index->segment_starts->len)
		request.times.last = MIN(request.times.last, starts[1] - 1);
	if (!source_query_start(index->query, &request, error))
		return NULL;

	struct row_segment *segment = row_segment_load(index->query, &index->layout, error);

	if (segment)
		segment_cache_insert(&index->cache, number, segment);
	return segment;
}

static bool enter_next_segment(struct join_index *index, GError **error)
{
	struct row_span *segments = &index->remaining_segments;

	if (segments->begin >= segments->end)
		return false;

	const size_t number = index->search.descending ? --segments->end : segments->begin++;

	index->segment = segment_cache_find(&index->cache, number);
	if (!index->segment)
		index->segment = load_segment(index, number, error);
	if (!index->segment)
		return false;
	index->remaining_rows = row_segment_find(index->segment, &index->search);
	return true;
}

const struct value *join_index_step(struct join_index *index, GError **error)
{
	do {
		if (!index->segment)
			continue;
		if (row_segment_read_next(index->segment, &index->search, &index->remaining_rows,
					  index->values))
			return index->values;
	} while (enter_next_segment(index, error));
	return NULL;
}
