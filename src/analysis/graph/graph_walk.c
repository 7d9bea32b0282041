/*
 * Rows are in entry order, so a heap of exit times restores the order of the exits. A call's
 * ancestors may not have been scanned: the filter excluded them, or their entry records were lost
 * and their rows come later. They are then looked up by parent id and opened immediately.
 */
#include "analysis/graph/graph_walk.h"

#include "analysis/sched/sleep_clock.h"
#include "base/cleanup.h"
#include "base/heap.h"
#include "formats/format_limits.h"

#define IN_HARD_INTERRUPT (TRACE_FLAG_HARDIRQ | TRACE_FLAG_NMI)

struct graph_walker {
	const struct graph_request *request;
	struct graph_visitor *visitor;
	struct graph_walk_stats *outcome;
	struct scan *scan, *finder;
	struct event_text *texts;
	struct sleep_clocks *sleeps; /* may be NULL */
	struct graph_functions functions;
	struct idmap thread_by_key;
	GPtrArray *threads;
	/* by time, then latest call first; may hold calls that are already closed */
	struct heap exits;
	GArray *ancestors;
	GString *text;
	uint64_t losses;
	bool orders_exits; /* if false, a call is closed by the thread's next call outside it */
};

static void thread_destroy(void *thread)
{
	g_free(((struct graph_thread *)thread)->open);
	g_free(thread);
}

static struct graph_thread *get_graph_thread(struct graph_walker *walk, const struct scan_row *row)
{
	const uint64_t key = (uint64_t)row->context.buffer << 40 |
			     get_thread_or_idle_key(row->task->thread, row->context.cpu);
	struct graph_thread *thread = idmap_get_pointer(&walk->thread_by_key, key);

	if (!thread) {
		thread = g_new0(struct graph_thread, 1);
		g_ptr_array_add(walk->threads, thread);
		idmap_put_pointer(&walk->thread_by_key, key, thread);
	}
	return thread;
}

static struct graph_call *get_innermost_call(const struct graph_thread *thread)
{
	return thread->count ? &thread->open[thread->count - 1] : NULL;
}

static bool is_call_open(const struct graph_thread *thread, int64_t id)
{
	for (uint32_t i = thread->count; i--;) {
		if (thread->open[i].id == id)
			return true;
	}
	return false;
}

static bool has_roots(const struct graph_request *request)
{
	return request->functions || request->call_id;
}

static void classify_call(const struct graph_request *request, struct graph_call *call,
			  const struct graph_call *enclosing)
{
	const bool below_root = has_roots(request) && enclosing && enclosing->in_subtree;

	call->in_subtree =
		below_root || !has_roots(request) ||
		(request->call_id ? call->id == request->call_id : call->function->matches);
	call->level = below_root	   ? enclosing->level + call->depth - enclosing->depth
		      : has_roots(request) ? 0
					   : call->depth;
	call->in_irq = (enclosing && enclosing->in_irq) ||
		       call->context.flags & IN_HARD_INTERRUPT || call->function->starts_irq;
	call->eligible = call->in_subtree && !(request->no_irqs && call->in_irq) &&
			 (!request->levels || call->level < request->levels) &&
			 (!request->min_duration || call->dur >= request->min_duration);
}

static bool is_outermost(const struct graph_thread *thread, const struct graph_function *function)
{
	for (uint32_t i = 0; function->open && i < thread->count; i++) {
		const struct graph_call *enclosing = &thread->open[i];

		if (enclosing->function == function && enclosing->counted && enclosing->returned)
			return false;
	}
	return true;
}

static int64_t read_sleep_clock(struct graph_walker *walk, const struct graph_call *call,
				int64_t ts)
{
	return sleep_clocks_read(walk->sleeps, call->task->thread, call->context.cpu, ts);
}

static void measure_sleep(struct graph_walker *walk, struct graph_call *call)
{
	const int64_t after = read_sleep_clock(walk, call, call->end);
	const int64_t before =
		call->entered ? call->sleep_clock : read_sleep_clock(walk, call, call->ts);

	if (before == SLEEP_UNKNOWN || after < before ||
	    sleep_clocks_have_gap(walk->sleeps, call->task->thread, call->ts, call->end)) {
		walk->outcome->unknown_sleeps++;
		return;
	}

	/* With nosleep-time, the kernel has already subtracted the sleep from the duration. */
	const uint64_t asleep = after - before,
		       missing = (uint64_t)call->end - call->ts - call->dur;
	const bool already_subtracted =
		asleep && missing >= asleep - asleep / 4 && missing <= asleep + asleep / 4;

	call->asleep = already_subtracted ? 0 : MIN((int64_t)asleep, call->dur);
}

static bool close_innermost_call(struct graph_walker *walk, struct graph_thread *thread,
				 GError **error)
{
	struct graph_call *call = &thread->open[--thread->count];

	call->function->open--;
	if (!call->eligible || !call->returned || !walk->visitor->leave)
		return true;
	call->outermost = is_outermost(thread, call->function);
	if (walk->sleeps && call->counted)
		measure_sleep(walk, call);
	return walk->visitor->leave(walk->visitor, thread, call, error);
}

/* Closes call `id`, if it is open, and all calls nested in it. */
static bool close_call(struct graph_walker *walk, struct graph_thread *thread, int64_t id,
		       GError **error)
{
	for (bool open = is_call_open(thread, id); open;) {
		open = get_innermost_call(thread)->id != id;
		if (!close_innermost_call(walk, thread, error))
			return false;
	}
	return true;
}

static bool close_calls_before(struct graph_walker *walk, uint64_t ts, GError **error)
{
	while (walk->exits.count && walk->exits.entries->key < ts) {
		const struct heap_entry exit = walk->exits.entries[0];

		heap_pop(&walk->exits);
		if (!close_call(walk, exit.item, (int64_t)~exit.tie, error))
			return false;
	}
	return true;
}

/* The end of a call without an exit record is unknown, so it encloses only its own children. */
static bool is_enclosing_call(const struct graph_call *enclosing, const struct graph_call *call)
{
	return enclosing->depth < call->depth &&
	       (enclosing->id == call->parent_id ||
		(enclosing->returned && enclosing->end >= call->ts));
}

static struct graph_call *open_call(struct graph_walker *walk, struct graph_thread *thread,
				    const struct graph_call *read, GError **error)
{
	while (thread->count && (thread->count == MAX_CALL_DEPTH ||
				 !is_enclosing_call(get_innermost_call(thread), read))) {
		if (!close_innermost_call(walk, thread, error))
			return NULL;
	}
	if (thread->count == thread->capacity) {
		thread->capacity = 2 * thread->capacity + 4;
		thread->open = g_renew(struct graph_call, thread->open, thread->capacity);
	}

	struct graph_call *call = &thread->open[thread->count];

	*call = *read;
	classify_call(walk->request, call, get_innermost_call(thread));
	thread->count++;
	thread->losses = walk->losses;
	call->function->open++;
	/* A call without an entry record is closed by its own row, if that comes later. */
	if (call->returned && (call->entered || !call->counted) && walk->orders_exits)
		heap_push(&walk->exits, (struct heap_entry){ .key = call->end,
							     .tie = ~(uint64_t)call->id,
							     .item = thread });
	call->counted &= call->eligible;
	walk->outcome->calls += call->counted;
	walk->outcome->unfinished += call->counted && !call->returned;
	return call;
}

static bool open_ancestors(struct graph_walker *walk, struct graph_thread *thread,
			   const struct graph_call *call, GError **error)
{
	GArray *chain = g_array_set_size(walk->ancestors, 0);
	const struct scan_row *row;

	for (struct graph_call next = *call; chain->len < MAX_CALL_DEPTH && next.parent_id &&
					     !is_call_open(thread, next.parent_id) &&
					     (row = scan_find(walk->finder, next.parent_id));) {
		const int32_t child_depth = next.depth;

		graph_call_read(&next, row, &walk->functions);
		if (next.depth >= child_depth)
			break;
		next.counted =
			!next.entered && next.id > call->id && scan_matches_filter(walk->scan, row);
		g_array_append_val(chain, next);
	}
	for (size_t i = chain->len; i--;) {
		if (!open_call(walk, thread, &g_array_index(chain, struct graph_call, i), error))
			return false;
	}
	return true;
}

static bool process_call(struct graph_walker *walk, const struct scan_row *row, GError **error)
{
	struct graph_thread *thread = get_graph_thread(walk, row);
	struct graph_call read;

	graph_call_read(&read, row, &walk->functions);
	read.counted = true;
	if (!close_calls_before(walk, read.entered ? read.ts : read.end, error))
		return false;
	if (!read.entered && is_call_open(thread, read.id))
		return close_call(walk, thread, read.id, error);
	if (read.parent_id && !is_call_open(thread, read.parent_id) &&
	    !open_ancestors(walk, thread, &read, error))
		return false;

	struct graph_call *call = open_call(walk, thread, &read, error);

	if (!call)
		return false;
	if (!call->entered)
		return close_innermost_call(walk, thread, error);
	if (walk->sleeps && call->counted)
		call->sleep_clock = read_sleep_clock(walk, call, call->ts);
	if (!call->counted || !walk->visitor->enter)
		return true;
	return walk->visitor->enter(walk->visitor, thread, call, error);
}

static bool is_event_visible(const struct graph_request *request, const struct scan_row *row,
			     const struct graph_call *enclosing)
{
	return !(request->no_irqs && row->context.flags & IN_HARD_INTERRUPT) &&
	       (enclosing ? enclosing->eligible : !has_roots(request) && !request->min_duration);
}

static bool process_event(struct graph_walker *walk, const struct scan_row *row, GError **error)
{
	struct graph_thread *thread =
		row->type->role == ROLE_LOSS ? NULL : get_graph_thread(walk, row);

	if (!close_calls_before(walk, row->ts, error))
		return false;
	walk->losses += !thread;
	while (thread && thread->losses != walk->losses && thread->count &&
	       !get_innermost_call(thread)->returned)
		close_innermost_call(walk, thread, NULL);

	const struct graph_call *enclosing = thread ? get_innermost_call(thread) : NULL;

	if (thread && !is_event_visible(walk->request, row, enclosing))
		return true;
	event_text_append(g_string_truncate(walk->text, 0), walk->texts, row, EVENT_PRINTED);
	return walk->visitor->event(walk->visitor, thread, row, walk->text,
				    enclosing ? enclosing->level + 1 : 0, error);
}

static bool process_row(struct graph_walker *walk, const struct scan_row *row, GError **error)
{
	if (row->type->role == ROLE_CALL)
		return process_call(walk, row, error);
	return process_event(walk, row, error);
}

/* Restricts the scan to the time range of request->call_id. */
static bool limit_to_call(struct graph_walker *walk, struct trace *trace, GError **error)
{
	const struct scan_row *row = scan_find(walk->finder, walk->request->call_id);
	struct graph_call call;
	struct id_range ids;

	if (!row)
		return scan_finish(walk->finder, error) &&
		       fail(error,
			    "%s has no call with the id %" G_GINT64_FORMAT
			    "; --slowest and the view 'calls' give ids",
			    trace->name, walk->request->call_id);
	graph_call_read(&call, row, &walk->functions);
	if (!scan_get_window_ids(trace,
				 (struct time_window){ .from = call.entered ? call.ts : INT64_MIN,
						       .to = call.returned ? call.end : INT64_MAX },
				 &ids, error))
		return false;
	scan_set_id_range(walk->scan, ids);
	return true;
}

static bool add_event_types(struct graph_walker *walk, const struct trace *trace, GError **error)
{
	const struct graph_visitor *visitor = walk->visitor;

	for (size_t i = 0; visitor->event && i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];
		const bool selected =
			type->role == ROLE_LOSS ||
			(type->role == ROLE_EVENT && visitor->needs_events &&
			 filter_has_event(walk->request->filter, type->system, type->name));

		if (selected && !event_text_add(walk->texts, walk->scan, type, NULL, error))
			return false;
	}
	scan_enable_read_ahead(walk->scan);
	return graph_call_add(walk->scan, trace_find_type(trace, ROLE_CALL, NULL),
			      visitor->needs_details, error);
}

static bool walk_init(struct graph_walker *walk, struct trace *trace, GError **error)
{
	const struct graph_request *request = walk->request;

	walk->orders_exits =
		walk->visitor->enter || walk->visitor->event || walk->visitor->needs_sleeps;
	walk->threads = g_ptr_array_new_with_free_func(thread_destroy);
	walk->ancestors = g_array_new(FALSE, FALSE, sizeof(struct graph_call));
	walk->text = g_string_new(NULL);
	walk->texts = event_text_create(trace, error);
	if (!walk->texts)
		return false;
	walk->scan = scan_create(trace, request->filter, error);
	if (!walk->scan)
		return false;
	walk->finder = scan_create(trace, NULL, error);
	if (!walk->finder)
		return false;
	walk->functions =
		(struct graph_functions){ .names = event_text_get_stack_table(walk->texts),
					  .globs = request->functions };
	if (walk->visitor->needs_sleeps &&
	    !(walk->sleeps = sleep_clocks_create(trace, request->filter->from, error)))
		return false;
	if (!graph_call_add(walk->finder, trace_find_type(trace, ROLE_CALL, NULL),
			    walk->visitor->needs_details, error))
		return false;
	if (request->call_id && !limit_to_call(walk, trace, error))
		return false;
	return add_event_types(walk, trace, error);
}

static void walk_deinit(struct graph_walker *walk)
{
	graph_functions_deinit(&walk->functions);
	sleep_clocks_destroy(walk->sleeps);
	scan_destroy(walk->finder);
	scan_destroy(walk->scan);
	event_text_destroy(walk->texts);
	idmap_deinit(&walk->thread_by_key);
	heap_deinit(&walk->exits);
	g_ptr_array_unref(walk->threads);
	g_array_unref(walk->ancestors);
	g_string_free(walk->text, TRUE);
}

static bool close_all_calls(struct graph_walker *walk, GError **error)
{
	if (!close_calls_before(walk, UINT64_MAX, error))
		return false;
	for (size_t i = 0; i < walk->threads->len; i++) {
		struct graph_thread *thread = walk->threads->pdata[i];

		if (thread->count && !close_call(walk, thread, thread->open->id, error))
			return false;
	}
	return true;
}

bool graph_walk(struct trace *trace, const struct graph_request *request,
		struct graph_visitor *visitor, struct graph_walk_stats *outcome, GError **error)
{
	CLEANUP(walk_deinit)
	struct graph_walker walk = { .request = request, .visitor = visitor, .outcome = outcome };

	*outcome = (struct graph_walk_stats){ 0 };
	if (!walk_init(&walk, trace, error))
		return false;
	for (const struct scan_row *row;
	     outcome->calls < request->limit && (row = scan_next(walk.scan));) {
		if (!process_row(&walk, row, error))
			return false;
	}
	if (!close_all_calls(&walk, error))
		return false;
	if (!scan_finish(walk.scan, error))
		return false;
	if (!scan_finish(walk.finder, error))
		return false;
	if (!event_text_finish(walk.texts, error))
		return false;
	if (walk.sleeps && !sleep_clocks_finish(walk.sleeps, error))
		return false;
	outcome->switch_mismatches = walk.sleeps ? sleep_clocks_count_mismatches(walk.sleeps) : 0;
	outcome->any_function_matches = walk.functions.any_matches;
	if (!visitor->finish)
		return true;
	return visitor->finish(visitor, error);
}
