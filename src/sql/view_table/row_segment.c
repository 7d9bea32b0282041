#include "sql/view_table/row_segment.h"

#include "base/max_tree.h"
#include "sql/view_table/key_hash.h"
#include "sql/view_table/value_buffer.h"

#include <stdlib.h>

struct segment_row {
	uint64_t key_hash;
	int64_t ts;
	int64_t id;
	size_t offset; /* in `values`, of the fields after FIXED_FIELD_COUNT */
};

struct row_segment {
	GArray *rows; /* of struct segment_row */
	GString *values;
	int field_count;
	struct max_tree ends; /* empty without an end_field */
};

static struct segment_row *get_row(const struct row_segment *segment, size_t index)
{
	return &g_array_index(segment->rows, struct segment_row, index);
}

static int64_t get_sort_value(struct value value)
{
	return value.type == VALUE_INTEGER ? value.integer : INT64_MIN;
}

static void add_row(struct row_segment *segment, const struct segment_layout *layout,
		    const struct value *values)
{
	struct segment_row row = {
		.ts = get_sort_value(values[FIELD_TS]),
		.id = get_sort_value(values[FIELD_ID]),
		.offset = segment->values->len,
	};

	for (size_t i = 0; i < layout->key_count; i++)
		row.key_hash = key_hash_add(row.key_hash, values[layout->key_fields[i]]);
	for (int i = FIXED_FIELD_COUNT; i < layout->field_count; i++)
		value_buffer_append(segment->values, values[i]);
	g_array_append_val(segment->rows, row);
}

static void read_row(const struct row_segment *segment, size_t index, struct value *values)
{
	const struct segment_row *row = get_row(segment, index);
	const char *position = segment->values->str + row->offset;

	values[FIELD_ID] = value_integer_or_null(row->id != INT64_MIN, row->id);
	values[FIELD_TS] = value_integer_or_null(row->ts != NULL_TIMESTAMP, row->ts);
	for (int i = FIXED_FIELD_COUNT; i < segment->field_count; i++)
		values[i] = value_buffer_read(&position);
}

static int compare_rows(const void *a, const void *b)
{
	const struct segment_row *x = a, *y = b;

	if (x->key_hash != y->key_hash)
		return x->key_hash < y->key_hash ? -1 : 1;
	if (x->ts != y->ts)
		return x->ts < y->ts ? -1 : 1;
	return (x->id > y->id) - (x->id < y->id);
}

/* An end that overflowed is a real. It is kept for every search, as SQLite checks each row again.
 */
static void index_ends(struct row_segment *segment, int end_field, struct value *values)
{
	max_tree_init(&segment->ends, segment->rows->len);
	for (size_t i = 0; i < segment->rows->len; i++) {
		read_row(segment, i, values);
		max_tree_set(&segment->ends, i,
			     values[end_field].type == VALUE_REAL
				     ? INT64_MAX
				     : get_sort_value(values[end_field]));
	}
	max_tree_build(&segment->ends);
}

struct row_segment *row_segment_load(struct source_query *query,
				     const struct segment_layout *layout, GError **error)
{
	struct row_segment *segment = g_new(struct row_segment, 1);
	g_autofree struct value *values = g_new0(struct value, layout->field_count);
	GError *failure = NULL;

	*segment = (struct row_segment){
		.rows = g_array_new(false, false, sizeof(struct segment_row)),
		.values = g_string_new(NULL),
		.field_count = layout->field_count,
	};
	while (source_query_step(query, &failure)) {
		for (int i = 0; i < layout->field_count; i++)
			values[i] = db_get_value(query->statement, i);
		add_row(segment, layout, values);
	}
	if (failure) {
		g_propagate_error(error, failure);
		row_segment_destroy(segment);
		return NULL;
	}
	if (segment->rows->len)
		qsort(segment->rows->data, segment->rows->len, sizeof(struct segment_row),
		      compare_rows);
	if (layout->end_field != NO_COLUMN)
		index_ends(segment, layout->end_field, values);
	return segment;
}

void row_segment_destroy(struct row_segment *segment)
{
	g_array_unref(segment->rows);
	g_string_free(segment->values, true);
	max_tree_deinit(&segment->ends);
	g_free(segment);
}

size_t row_segment_get_size(const struct row_segment *segment)
{
	return segment->rows->len * sizeof(struct segment_row) + segment->values->len;
}

/* Returns the first row of `span` that does not sort before `key_hash` and `ts`. */
static size_t find_lower_bound(const struct row_segment *segment, struct row_span span,
			       uint64_t key_hash, int64_t ts)
{
	while (span.begin < span.end) {
		const size_t middle = span.begin + (span.end - span.begin) / 2;
		const struct segment_row *row = get_row(segment, middle);

		if (row->key_hash < key_hash || (row->key_hash == key_hash && row->ts < ts))
			span.begin = middle + 1;
		else
			span.end = middle;
	}
	return span.begin;
}

/* Returns the first row from `begin` on that has another key or is too late. Most spans are short.
 */
static size_t find_span_end(const struct row_segment *segment, size_t begin,
			    const struct segment_search *search)
{
	size_t end = segment->rows->len;

	for (size_t step = 1; begin < end;) {
		const size_t probe = begin + MIN(step - 1, (end - begin) / 2);
		const struct segment_row *row = get_row(segment, probe);

		if (row->key_hash == search->key_hash && row->ts <= search->times.last) {
			begin = probe + 1;
			step = MIN(2 * step, end);
		} else {
			end = probe;
		}
	}
	return begin;
}

struct row_span row_segment_find(const struct row_segment *segment,
				 const struct segment_search *search)
{
	const struct row_span all_rows = { .end = segment->rows->len };
	const size_t begin =
		find_lower_bound(segment, all_rows, search->key_hash, search->times.first);

	return (struct row_span){ .begin = begin, .end = find_span_end(segment, begin, search) };
}

bool row_segment_read_next(const struct row_segment *segment, const struct segment_search *search,
			   struct row_span *span, struct value *values)
{
	if (segment->ends.nodes && span->begin < span->end) {
		if (search->descending)
			span->end = max_tree_trim_end(&segment->ends, span->end, search->min_end);
		else
			span->begin =
				max_tree_trim_begin(&segment->ends, span->begin, search->min_end);
	}
	if (span->begin >= span->end)
		return false;
	read_row(segment, search->descending ? --span->end : span->begin++, values);
	return true;
}
