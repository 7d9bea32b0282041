#include "analysis/graph/graph_summary.h"

#include "analysis/sched/sleep_clock.h"
#include "base/quantiles.h"

/* Storing this many durations takes at most about 100 MiB. */
#define MAX_EXACT_CALLS (8 << 20)

const char *const graph_metric_names[] = { "calls", "total", "self",   "mean",	 "p50",
					   "p99",   "max",   "on_cpu", "asleep", NULL };

struct function_stats {
	const char *name;
	uint64_t metrics[METRIC_COUNT]; /* the mean holds a sum until finalize_stats() */
	bool has_self, has_sleep;
	struct quantiles durations;
};

struct summary {
	struct graph_visitor visitor;
	enum graph_metric order;
	uint64_t limit;
	struct row_sink *sink;
	GArray *function_stats; /* struct function_stats, by graph_function.index */
	uint64_t calls;
	bool coarse;
};

static bool add_call(struct graph_visitor *visitor, G_GNUC_UNUSED struct graph_thread *thread,
		     const struct graph_call *call, G_GNUC_UNUSED GError **error)
{
	struct summary *summary = (struct summary *)visitor;
	const uint64_t duration = MAX(call->dur, 0);

	if (!call->counted)
		return true;
	if (call->function->index >= summary->function_stats->len)
		g_array_set_size(summary->function_stats, call->function->index + 1);

	struct function_stats *stats = &g_array_index(summary->function_stats,
						      struct function_stats, call->function->index);
	uint64_t *metrics = stats->metrics;

	stats->name = call->function->name;
	metrics[METRIC_CALLS]++;
	metrics[METRIC_TOTAL] += call->outermost ? duration : 0;
	metrics[METRIC_SELF] += MAX(call->self, 0);
	metrics[METRIC_MEAN] += duration;
	metrics[METRIC_MAX] = MAX(metrics[METRIC_MAX], duration);
	stats->has_self |= call->self >= 0;
	if (call->outermost && call->asleep >= 0) {
		stats->has_sleep = true;
		metrics[METRIC_ASLEEP] += call->asleep;
		metrics[METRIC_ON_CPU] += duration - call->asleep;
	}
	quantiles_add(&stats->durations, (int64_t)duration, ++summary->calls > MAX_EXACT_CALLS);
	return true;
}

static void finalize_stats(struct function_stats *stats)
{
	uint64_t *metrics = stats->metrics;
	const uint64_t median = quantiles_get_percentile(&stats->durations, 50);
	const uint64_t tail = quantiles_get_percentile(&stats->durations, 99);

	metrics[METRIC_MEAN] =
		(metrics[METRIC_MEAN] + metrics[METRIC_CALLS] / 2) / metrics[METRIC_CALLS];
	metrics[METRIC_P50] = MIN(median, metrics[METRIC_MAX]);
	metrics[METRIC_P99] = MIN(tail, metrics[METRIC_MAX]);
}

static int compare_function_stats(const void *left, const void *right, void *order)
{
	const struct function_stats *a = *(struct function_stats *const *)left,
				    *b = *(struct function_stats *const *)right;
	const enum graph_metric metric = *(const enum graph_metric *)order;

	if (a->metrics[metric] != b->metrics[metric])
		return a->metrics[metric] > b->metrics[metric] ? -1 : 1;
	return strcmp(a->name, b->name);
}

static bool begin_rows(const struct summary *summary, GError **error)
{
	struct column columns[1 + METRIC_COUNT] = { { "symbol" } };

	for (enum graph_metric i = 0; i < METRIC_COUNT; i++) {
		const bool minor = i == METRIC_P50 || i == METRIC_P99 || i >= METRIC_ON_CPU;

		columns[1 + i] = (struct column){ graph_metric_names[i],
						  i == METRIC_CALLS ? UNIT_PLAIN : UNIT_DURATION,
						  minor && i != summary->order };
	}
	return summary->sink->begin(
		summary->sink, columns,
		1 + (summary->visitor.needs_sleeps ? METRIC_COUNT : METRIC_ON_CPU), error);
}

static bool add_row(struct row_sink *sink, const struct function_stats *stats, GError **error)
{
	struct value values[1 + METRIC_COUNT] = { value_text(stats->name) };

	for (int i = 0; i < METRIC_COUNT; i++) {
		if (i == METRIC_SELF ? stats->has_self : i < METRIC_ON_CPU || stats->has_sleep)
			values[1 + i] = value_integer((int64_t)stats->metrics[i]);
	}
	return sink->row(sink, values, error);
}

static bool write_summary_rows(struct graph_visitor *visitor, GError **error)
{
	struct summary *summary = (struct summary *)visitor;
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	for (size_t i = 0; i < summary->function_stats->len; i++) {
		struct function_stats *stats =
			&g_array_index(summary->function_stats, struct function_stats, i);

		if (!stats->name)
			continue;
		finalize_stats(stats);
		summary->coarse |= stats->durations.is_histogram;
		g_ptr_array_add(sorted, stats);
	}
	g_ptr_array_sort_with_data(sorted, compare_function_stats, &summary->order);
	if (!begin_rows(summary, error))
		return false;
	for (size_t i = 0; i < MIN(sorted->len, summary->limit); i++) {
		if (!add_row(summary->sink, sorted->pdata[i], error))
			return false;
	}
	return true;
}

static void function_stats_deinit(void *stats)
{
	quantiles_deinit(&((struct function_stats *)stats)->durations);
}

bool graph_write_summary(struct trace *trace, const struct graph_request *request,
			 enum graph_metric order, uint64_t limit, struct row_sink *sink,
			 struct graph_walk_stats *outcome, bool *coarse, GError **error)
{
	g_autoptr(GArray) function_stats = g_array_new(FALSE, TRUE, sizeof(struct function_stats));
	struct summary summary = {
		.visitor = { .leave = add_call,
			     .finish = write_summary_rows,
			     .needs_sleeps = sleep_clocks_exist(trace) },
		.order = order,
		.limit = limit,
		.sink = sink,
		.function_stats = function_stats,
	};

	g_array_set_clear_func(function_stats, function_stats_deinit);
	if (!graph_walk(trace, request, &summary.visitor, outcome, error))
		return false;
	*coarse = summary.coarse;
	return true;
}
