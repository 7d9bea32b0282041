#include "analysis/latency/latency_report.h"

#include "base/cleanup.h"
#include "base/top_n.h"

struct slowest_spans {
	struct top_n ranking; /* of struct span_row, with strings interned in `strings` */
	GStringChunk *strings;
};

static void slowest_spans_deinit(struct slowest_spans *slowest)
{
	top_n_deinit(&slowest->ranking);
	g_string_chunk_free(slowest->strings);
}

static void rank_span(void *state, const struct span_row *span)
{
	struct slowest_spans *slowest = state;
	struct span_row copy = *span;

	copy.kind = g_string_chunk_insert_const(slowest->strings, span->kind);
	if (span->name)
		copy.name = g_string_chunk_insert_const(slowest->strings, span->name);
	top_n_insert(&slowest->ranking, (uint64_t)span->dur, (uint64_t)span->id, &copy);
}

static bool begin_rows(const struct trace *trace, struct row_sink *sink, GError **error)
{
	const struct column columns[] = {
		latency_get_duration_column(trace, "dur"),
		{ .name = "truncated" },
		{ .name = "ts", .unit = trace_get_time_unit(trace) },
		{ .name = "id", .optional = true },
		{ .name = "cpu", .optional = true },
		{ .name = "tid" },
		{ .name = "comm" },
		{ .name = "kind" },
		{ .name = "name" },
		{ .name = "result", .optional = true },
		{ .name = "stack_id", .optional = true },
	};

	return sink->begin(sink, columns, G_N_ELEMENTS(columns), error);
}

static bool write_span(const struct span_row *span, struct row_sink *sink, GError **error)
{
	const struct value values[] = {
		value_integer(span->dur),
		value_integer(span->truncation != SPAN_COMPLETE),
		value_integer(span->ts),
		value_integer(span->id),
		value_from_id(span->cpu),
		value_from_id(span->task->thread->tid),
		value_text(span->task->comm),
		value_text(span->kind),
		value_text(span->name),
		value_integer_or_null(span->has_result, span->result),
		value_integer_or_null(span->stack_id, span->stack_id),
	};

	return sink->row(sink, values, error);
}

bool latency_write_slowest(struct trace *trace, const struct latency_request *request,
			   struct row_sink *sink, struct latency_result *result, GError **error)
{
	CLEANUP(slowest_spans_deinit)
	struct slowest_spans slowest = {
		.ranking = { .limit = request->limit, .item_size = sizeof(struct span_row) },
		.strings = g_string_chunk_new(4096),
	};

	if (!span_selection_visit(trace, &request->selection, rank_span, &slowest, &result->counts,
				  error))
		return false;

	g_autoptr(GPtrArray) spans = top_n_extract_sorted(&slowest.ranking);
	bool ok = begin_rows(trace, sink, error);

	for (size_t i = 0; ok && i < spans->len; i++)
		ok = write_span(spans->pdata[i], sink, error);
	return ok;
}
