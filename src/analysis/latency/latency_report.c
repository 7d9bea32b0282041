#include "analysis/latency/latency_report.h"

#include "base/cleanup.h"
#include "base/digest_table.h"
#include "base/quantiles.h"
#include "model/errno_names.h"

/* Above this number of spans, large groups keep a histogram instead of each duration. */
#define MAX_EXACT_SPANS 4000000

#define SUMMARY_COLUMNS 7
#define HISTOGRAM_COLUMNS 5
#define BUCKET_COUNT 64

/* From the kernel's include/linux/errno.h. */
#define ERESTARTSYS 512
#define ERESTART_RESTARTBLOCK 516

static const char full_bar[] = "##############################";

/* Bucket 0 has the duration 0, and bucket N those from 2^(N-1) to 2^N - 1. */
struct latency_bucket {
	uint64_t count;
	uint64_t truncated_count;
};

struct latency_group {
	uint64_t count, truncated_count, error_count;
	bool has_results;
	int64_t total, max;
	struct quantiles durations;	/* for a summary */
	struct latency_bucket *buckets; /* for a histogram */
	struct value keys[];
};

struct latency_table {
	const struct latency_request *request;
	struct latency_result *result;
	struct stack_texts stacks;
	struct digest_table index;
	GPtrArray *groups;
};

static void group_destroy(void *data)
{
	struct latency_group *group = data;

	quantiles_deinit(&group->durations);
	g_free(group->buckets);
	g_free(group);
}

static void latency_table_deinit(struct latency_table *table)
{
	stack_texts_deinit(&table->stacks);
	digest_table_deinit(&table->index);
	g_ptr_array_unref(table->groups);
}

static struct latency_group *get_or_add_group(struct latency_table *table,
					      const struct span_row *span)
{
	const struct latency_request *request = table->request;
	struct value keys[LATENCY_KEY_COUNT];
	uint64_t words[LATENCY_KEY_COUNT + 1] = {
		0
	}; /* a bitmap of the NULL keys, then the keys */

	for (size_t i = 0; i < request->key_count; i++) {
		keys[i] = span_row_get_key(span, request->keys[i], &table->stacks);
		words[0] |= (uint64_t)(keys[i].type == VALUE_NULL) << i;
		words[i + 1] = keys[i].type == VALUE_TEXT ? (uintptr_t)keys[i].data
							  : (uint64_t)keys[i].integer;
	}

	uint32_t *number =
		digest_table_find_or_insert(&table->index, digest_compute(words, sizeof(words), 0));

	if (!*number) {
		const size_t keys_size = request->key_count * sizeof(*keys);
		struct latency_group *group = g_malloc0(sizeof(*group) + keys_size);

		memcpy(group->keys, keys, keys_size);
		if (request->histogram)
			group->buckets = g_new0(struct latency_bucket, BUCKET_COUNT);
		g_ptr_array_add(table->groups, group);
		*number = table->groups->len;
	}
	return table->groups->pdata[*number - 1];
}

/* The restart codes are internal to the kernel, and are not failures. */
static bool is_error(int64_t result)
{
	return result < 0 && result >= -MAX_ERRNO &&
	       (result > -ERESTARTSYS || result < -ERESTART_RESTARTBLOCK);
}

static void add_span(void *state, const struct span_row *span)
{
	struct latency_table *table = state;
	struct latency_group *group = get_or_add_group(table, span);
	const bool truncated = span->truncation != SPAN_COMPLETE;

	group->count++;
	group->truncated_count += truncated;
	group->has_results |= span->has_result;
	group->error_count += span->has_result && is_error(span->result);
	group->total += MIN(span->dur, INT64_MAX - group->total);
	group->max = MAX(group->max, span->dur);
	if (group->buckets) {
		const int index = span->dur ? BUCKET_COUNT - __builtin_clzll(span->dur) : 0;

		group->buckets[index].count++;
		group->buckets[index].truncated_count += truncated;
		return;
	}
	quantiles_add(&group->durations, span->dur,
		      table->result->counts.selected > MAX_EXACT_SPANS);
	table->result->has_approximate_percentiles |= group->durations.is_histogram;
}

static int compare_groups(const void *left, const void *right)
{
	const struct latency_group *a = *(const struct latency_group *const *)left;
	const struct latency_group *b = *(const struct latency_group *const *)right;

	return (a->total < b->total) - (a->total > b->total);
}

static bool begin_rows(const struct trace *trace, const struct latency_request *request,
		       struct row_sink *sink, GError **error)
{
	const struct column summary[SUMMARY_COLUMNS] = {
		{ .name = "count" },
		{ .name = "errors" },
		{ .name = "truncated" },
		latency_get_duration_column(trace, "total"),
		latency_get_duration_column(trace, "p50"),
		latency_get_duration_column(trace, "p99"),
		latency_get_duration_column(trace, "max"),
	};
	const struct column histogram[HISTOGRAM_COLUMNS] = {
		latency_get_duration_column(trace, "min_dur"),
		latency_get_duration_column(trace, "max_dur"),
		{ .name = "count" },
		{ .name = "truncated" },
		{ .name = "distribution" },
	};
	const size_t fixed_count = request->histogram ? HISTOGRAM_COLUMNS : SUMMARY_COLUMNS;
	struct column columns[SUMMARY_COLUMNS + LATENCY_KEY_COUNT];

	memcpy(columns, request->histogram ? histogram : summary, fixed_count * sizeof(*columns));
	for (size_t i = 0; i < request->key_count; i++)
		columns[fixed_count + i] =
			(struct column){ .name = latency_key_names[request->keys[i]] };
	return sink->begin(sink, columns, fixed_count + request->key_count, error);
}

/* An approximate percentile can exceed the exact maximum. */
static struct value get_percentile(struct latency_group *group, unsigned int percent)
{
	const int64_t duration = quantiles_get_percentile(&group->durations, percent);

	return value_integer(MIN(duration, group->max));
}

static bool write_summary_row(struct latency_group *group, size_t key_count, struct row_sink *sink,
			      GError **error)
{
	const struct value median = get_percentile(group, 50);
	const struct value p99 = get_percentile(group, 99);
	struct value values[SUMMARY_COLUMNS + LATENCY_KEY_COUNT] = {
		value_integer((int64_t)group->count),
		value_integer_or_null(group->has_results, (int64_t)group->error_count),
		value_integer((int64_t)group->truncated_count),
		value_integer(group->total),
		median,
		p99,
		value_integer(group->max),
	};

	memcpy(values + SUMMARY_COLUMNS, group->keys, key_count * sizeof(*values));
	return sink->row(sink, values, error);
}

/* Rounds up, so that a nonempty bucket has a bar. */
static struct value get_bar(uint64_t count, uint64_t peak_count)
{
	const size_t full_length = sizeof(full_bar) - 1;

	return value_text(full_bar + full_length -
			  (count * full_length + peak_count - 1) / peak_count);
}

static bool write_histogram_rows(const struct latency_group *group, size_t key_count,
				 struct row_sink *sink, GError **error)
{
	size_t first = BUCKET_COUNT, last = 0;
	uint64_t peak_count = 1;

	for (size_t i = 0; i < BUCKET_COUNT; i++) {
		if (!group->buckets[i].count)
			continue;
		first = MIN(first, i);
		last = i;
		peak_count = MAX(peak_count, group->buckets[i].count);
	}
	for (size_t i = first; i <= last; i++) {
		const uint64_t bound = UINT64_C(1) << i;
		struct value values[HISTOGRAM_COLUMNS + LATENCY_KEY_COUNT] = {
			value_integer((int64_t)(bound / 2)),
			value_integer((int64_t)(bound - 1)),
			value_integer((int64_t)group->buckets[i].count),
			value_integer((int64_t)group->buckets[i].truncated_count),
			get_bar(group->buckets[i].count, peak_count),
		};

		memcpy(values + HISTOGRAM_COLUMNS, group->keys, key_count * sizeof(*values));
		if (!sink->row(sink, values, error))
			return false;
	}
	return true;
}

bool latency_write_groups(struct trace *trace, const struct latency_request *request,
			  struct row_sink *sink, struct latency_result *result, GError **error)
{
	CLEANUP(latency_table_deinit)
	struct latency_table table = { .request = request,
				       .result = result,
				       .groups = g_ptr_array_new_with_free_func(group_destroy) };

	if (!stack_texts_init(&table.stacks, trace, error))
		return false;
	if (!span_selection_visit(trace, &request->selection, add_span, &table, &result->counts,
				  error))
		return false;
	if (!stack_texts_finish(&table.stacks, error))
		return false;
	g_ptr_array_sort(table.groups, compare_groups);

	bool ok = begin_rows(trace, request, sink, error);

	for (size_t i = 0; ok && i < MIN(table.groups->len, request->limit); i++) {
		struct latency_group *group = table.groups->pdata[i];

		if (request->histogram)
			ok = write_histogram_rows(group, request->key_count, sink, error);
		else
			ok = write_summary_row(group, request->key_count, sink, error);
	}
	return ok;
}
