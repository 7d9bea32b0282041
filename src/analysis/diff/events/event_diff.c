#include "analysis/diff/events/event_diff.h"

#include "import/clocks/event_keys.h"
#include "model/span_set.h"
#include "store/read/fault_types.h"

static bool is_listed(const struct stored_type *type, const struct filter *filter)
{
	return type->role == ROLE_EVENT && type->layout && type->rows &&
	       filter_has_event(filter, type->system, type->name);
}

/* Samples of a clock or a hardware counter are not occurrences, whatever their period. */
static bool counts_occurrences(const struct stored_type *type)
{
	return type->system || type->layout->fault;
}

/* Returns a key for the event type that ignores precision modifiers, as in cpu-clock:ppp. */
static char *format_type_key(const struct stored_type *type)
{
	const char *colon = type->system ? NULL : strrchr(type->name, ':');
	const bool only_precision = colon && !colon[1 + strspn(colon + 1, "pP")];

	return g_strdup_printf(
		"%s\n%.*s", type->system ?: "",
		(int)(only_precision ? (size_t)(colon - type->name) : strlen(type->name)),
		type->name);
}

static GPtrArray *list_event_types(struct trace *const traces[2], const struct filter *filter)
{
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GPtrArray *counts_by_type = g_ptr_array_new_with_free_func(g_free);

	for (int s = 0; s < 2; s++) {
		for (size_t i = 0; i < traces[s]->types->len; i++) {
			const struct stored_type *type = traces[s]->types->pdata[i];

			if (!is_listed(type, filter))
				continue;

			char *name = format_type_key(type);
			struct event_type_counts *type_counts = g_hash_table_lookup(by_name, name);

			if (!type_counts) {
				type_counts = g_memdup2(
					&(struct event_type_counts){ .system = type->system,
								     .name = type->name },
					sizeof(*type_counts));
				g_ptr_array_add(counts_by_type, type_counts);
			}
			g_hash_table_insert(by_name, name, type_counts);
			type_counts->types[s] = type;
			type_counts->paired = s && type_counts->types[0] &&
					      stored_type_is_complete(type_counts->types[0]) &&
					      stored_type_is_complete(type);
		}
	}
	return counts_by_type;
}

bool traces_share_events(struct trace *const traces[2], const struct filter *filter)
{
	g_autoptr(GPtrArray) counts_by_type = list_event_types(traces, filter);

	for (size_t i = 0; i < counts_by_type->len; i++) {
		const struct event_type_counts *type_counts = counts_by_type->pdata[i];

		if (type_counts->types[0] && type_counts->types[1])
			return true;
	}
	return false;
}

static uint64_t get_span_key(const struct scan_row *row)
{
	return key_mix((uintptr_t)row->tag, (uint32_t)row->context.cpu);
}

static void record_event_coverage(struct event_side *side, const struct scan_row *row)
{
	if (!idmap_get(&side->spans, get_span_key(row)))
		idmap_put(&side->spans, get_span_key(row),
			  g_array_append_vals(side->span_list,
					      &(struct time_window){ .from = row->ts }, 1)
				  ->len);
	g_array_index(side->span_list, struct time_window,
		      idmap_get(&side->spans, get_span_key(row)) - 1)
		.to = row->ts;
	idmap_put(&side->cpus, (uint32_t)row->context.cpu, 1);
	if (!side->coverage.system_wide)
		idmap_put(&side->threads, (uint32_t)row->task->thread->tid, 1);
}

static bool read_match_events(struct event_diff *diff, int s, GError **error)
{
	struct event_side *side = &diff->sides[s];
	g_autoptr(Scan) scan = scan_create(side->trace, NULL, error);

	if (!scan)
		return false;
	for (size_t i = 0; i < diff->counts_by_type->len; i++) {
		struct event_type_counts *type_counts = diff->counts_by_type->pdata[i];
		g_autoptr(GPtrArray) names = type_counts->paired
						     ? event_key_list_columns(type_counts->types[0],
									      type_counts->types[1])
						     : NULL;

		if (names && !scan_add(scan, type_counts->types[s],
				       (const char *const *)names->pdata, type_counts, error))
			return false;
	}
	for (const struct scan_row *row; (row = scan_next(scan));) {
		const struct event_type_counts *type_counts = row->tag;
		const uint32_t stream = event_key_get_stream(type_counts->types, row);
		const uint64_t seed = key_mix((uintptr_t)type_counts, stream);
		const struct match_event event = { .ts = row->ts,
						   .key = event_key_mix_columns(seed, row),
						   .partner = NO_PARTNER,
						   .stream = stream };

		g_array_append_val(side->match_events, event);
		record_event_coverage(side, row);
	}
	return scan_finish(scan, error);
}

/* ftrace does not store its pid filter. Events of the idle task imply a system-wide trace. */
static void collect_followed_threads(struct event_side *side)
{
	const struct trace *trace = side->trace;

	if (!trace_has_feature(trace, TRACE_SCOPE) && idmap_get(&side->threads, 0))
		side->coverage.system_wide = true;
	for (size_t i = 0; i < trace->thread_count; i++) {
		if (is_followed_by_perf(trace, &trace->threads[i]))
			idmap_put(&side->threads, (uint32_t)trace->threads[i].tid, 1);
	}
}

/* Without events to pair, traces with the same boot and clock still have a common window. */
static bool has_clock_overlap(const struct event_diff *diff)
{
	const struct trace *a = diff->sides[0].trace, *b = diff->sides[1].trace;

	return kernel_releases_match(a, b) && a->kernel_start == b->kernel_start && !a->ticks &&
	       a->clock && !g_strcmp0(a->clock, b->clock) && a->time_offset == b->time_offset &&
	       a->first_ts < b->last_ts && b->first_ts < a->last_ts;
}

static bool pair_events(struct event_diff *diff, GError **error)
{
	struct match_events match_events[2];

	for (int s = 0; s < 2; s++) {
		struct event_side *side = &diff->sides[s];

		if (kernel_releases_match(side->trace, diff->sides[!s].trace) &&
		    !read_match_events(diff, s, error))
			return false;
		collect_followed_threads(side);
		match_events[s] = (struct match_events){
			.trace = side->trace,
			.items = (struct match_event *)(void *)side->match_events->data,
			.count = side->match_events->len
		};
	}
	diff->shared = align_events(match_events, false, &diff->clocks);
	if (!diff->shared)
		clock_map_deinit(&diff->clocks);
	diff->overlapping = diff->shared || has_clock_overlap(diff);
	return true;
}

/* Returns the coverage state of the other side at the CPU and time of `row`. */
static enum coverage_state get_other_coverage(const struct event_diff *diff, int s,
					      const struct scan_row *row)
{
	const struct event_side *other = &diff->sides[!s];
	const int64_t ts = clock_map_convert(&diff->clocks, s, row->ts);
	const struct time_window window = other->coverage.window;
	const enum coverage_state state = coverage_get_state(&other->coverage, ts);

	if (state != COVERAGE_RECORDING || !diff->shared ||
	    !trace_has_feature(other->trace, TRACE_EVENT_ATTRS) || !other->coverage.system_wide ||
	    !((const struct event_type_counts *)row->tag)->paired ||
	    !idmap_get(&other->cpus, (uint32_t)row->context.cpu))
		return state;

	/* perf enables and disables its events one CPU and one type at a time. */
	const uint64_t number = idmap_get(&other->spans, get_span_key(row));
	const int64_t middle = window.from / 2 + window.to / 2;
	const struct time_window span =
		number ? g_array_index(other->span_list, struct time_window, number - 1)
		       : (struct time_window){ .from = middle, .to = middle };

	if (ts < span.from)
		return COVERAGE_BEFORE_START;
	return ts > span.to ? COVERAGE_AFTER_END : state;
}

static enum event_cause classify_event(const struct event_diff *diff, int s,
				       const struct scan_row *row)
{
	const struct event_type_counts *type_counts = row->tag;
	const struct event_side *other = &diff->sides[!s];
	const enum coverage_state state = get_other_coverage(diff, s, row);

	if (state == COVERAGE_BEFORE_START || state == COVERAGE_AFTER_END)
		return state == COVERAGE_BEFORE_START ? EVENT_BEFORE_START : EVENT_AFTER_END;
	if (!type_counts->types[!s])
		return EVENT_NOT_RECORDED;
	if (!type_counts->paired)
		return EVENT_SAMPLED;
	if (!other->coverage.system_wide &&
	    !idmap_get(&other->threads, (uint32_t)row->task->thread->tid))
		return EVENT_OTHER_PROCESS;
	return state == COVERAGE_LOST ? EVENT_LOST : EVENT_UNMATCHED;
}

static bool matches_filter(const struct event_diff *diff, int s, const struct scan_row *row)
{
	const struct time_window window =
		filter_get_window(diff->filter, diff->sides[s].trace->first_ts);
	const struct stored_thread *thread = row->task->thread;

	return row->ts >= window.from && row->ts <= window.to &&
	       span_set_contains(filter_get_spans(diff->filter, diff->sides[s].trace),
				 (struct span_owner){ .tid = thread->tid, .cpu = row->context.cpu },
				 row->ts) &&
	       filter_has_cpu(diff->filter, row->context.cpu) &&
	       filter_has_task(diff->filter, thread->pid, thread->tid, row->task->comm);
}

bool event_diff_visit(const struct event_diff *diff, int s, event_visitor *visit, void *data,
		      GError **error)
{
	const GArray *match_events = diff->sides[s].match_events;
	g_autoptr(Scan) scan = scan_create(diff->sides[s].trace, NULL, error);
	size_t next = 0;

	if (!scan)
		return false;
	for (size_t i = 0; i < diff->counts_by_type->len; i++) {
		struct event_type_counts *type_counts = diff->counts_by_type->pdata[i];

		if (type_counts->types[s] &&
		    !scan_add(scan, type_counts->types[s],
			      stored_type_is_complete(type_counts->types[s])
				      ? NULL
				      : SCAN_COLUMNS("period"),
			      type_counts, error))
			return false;
	}
	for (const struct scan_row *row; (row = scan_next(scan));) {
		const bool matched =
			diff->shared && ((const struct event_type_counts *)row->tag)->paired &&
			next < match_events->len &&
			g_array_index(match_events, struct match_event, next++).partner !=
				NO_PARTNER;

		if (matches_filter(diff, s, row) &&
		    !visit(row, s, matched ? EVENT_MATCHED : classify_event(diff, s, row), data,
			   error))
			return false;
	}
	return scan_finish(scan, error);
}

static bool count_event(const struct scan_row *row, int s, enum event_cause cause,
			G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
	struct event_type_counts *type_counts = row->tag;
	const bool is_estimate =
		!stored_type_is_complete(row->type) && counts_occurrences(row->type);
	const uint64_t weight = is_estimate ? (uint64_t)MAX(scan_get_integer(row, 0), 1) : 1;

	type_counts->estimated |= is_estimate;
	type_counts->counts[s] += weight;
	type_counts->by_cause[s][cause] += weight;
	type_counts->in_window[s] +=
		cause == EVENT_BEFORE_START || cause == EVENT_AFTER_END ? 0 : weight;
	return true;
}

static gint compare_changes(gconstpointer left, gconstpointer right)
{
	const uint64_t *a = (*(const struct event_type_counts *const *)left)->counts;
	const uint64_t *b = (*(const struct event_type_counts *const *)right)->counts;
	const uint64_t x = MAX(a[0], a[1]) - MIN(a[0], a[1]), y = MAX(b[0], b[1]) - MIN(b[0], b[1]);

	return (x < y) - (x > y);
}

struct event_diff *event_diff_create(struct trace *const traces[2], const struct filter *filter,
				     GError **error)
{
	g_autoptr(EventDiff) diff = g_new0(struct event_diff, 1);

	diff->filter = filter;
	diff->counts_by_type = list_event_types(traces, filter);
	for (int s = 0; s < 2; s++) {
		struct event_side *side = &diff->sides[s];

		*side = (struct event_side){
			.trace = traces[s],
			.match_events = g_array_new(FALSE, FALSE, sizeof(struct match_event)),
			.span_list = g_array_new(FALSE, FALSE, sizeof(struct time_window))
		};
		if (!coverage_init(&side->coverage, side->trace, error))
			return NULL;
	}
	if (!pair_events(diff, error))
		return NULL;
	if (!event_diff_visit(diff, 0, count_event, NULL, error))
		return NULL;
	if (!event_diff_visit(diff, 1, count_event, NULL, error))
		return NULL;
	g_ptr_array_sort(diff->counts_by_type, compare_changes);
	return g_steal_pointer(&diff);
}

void event_diff_destroy(struct event_diff *diff)
{
	for (struct event_side *side = diff->sides; side < diff->sides + 2; side++) {
		coverage_deinit(&side->coverage);
		g_clear_pointer(&side->match_events, g_array_unref);
		g_clear_pointer(&side->span_list, g_array_unref);
		idmap_deinit(&side->threads);
		idmap_deinit(&side->cpus);
		idmap_deinit(&side->spans);
	}
	clock_map_deinit(&diff->clocks);
	g_ptr_array_unref(diff->counts_by_type);
	g_free(diff);
}
