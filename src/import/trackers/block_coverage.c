#include "import/trackers/block_coverage.h"

static bool is_kernel_completion_thread(const struct stored_task *task)
{
	return !task->thread->tid || (task->comm && (g_str_has_prefix(task->comm, "kworker/") ||
						     g_str_has_prefix(task->comm, "ksoftirqd/") ||
						     g_str_has_prefix(task->comm, "irq/")));
}

/* ftrace does not record its pid filter. A completion in a kernel thread shows that it had none. */
static bool detect_all_threads(struct block_coverage *coverage, struct trace *trace,
			       const struct block_types *types, GError **error)
{
	g_autoptr(Scan) scan = block_scan_create(trace, types->completions, error);

	if (!scan)
		return false;
	coverage->has_all_threads = trace_has_feature(trace, TRACE_SYSTEM_WIDE);
	for (const struct scan_row *row; !coverage->has_all_threads && (row = scan_next(scan));)
		coverage->has_all_threads = is_kernel_completion_thread(row->task);
	return scan_finish(scan, error);
}

/* An event that never fired has no type, so block_getrq stands for a recording of all of `block`.
 */
static bool may_lack_requeues(const struct trace *trace, const struct block_types *types)
{
	return !types->row_counts[STEP_REQUEUE] &&
	       !trace_find_type(trace, ROLE_EVENT, "block_getrq");
}

static void update_uncompleted(GTree *uncompleted, struct block_event event)
{
	struct request request;

	if (event.step == STEP_ISSUE) {
		event.request.id = ~event.request.id;
		request_set_add(uncompleted, &event.request);
	}
	if (event.step != STEP_COMPLETE)
		return;
	if (!request_set_remove_at(uncompleted, &event.request, &request))
		return;
	if (request_advance(&request, request.sector + event.request.sector_count))
		request_set_add(uncompleted, &request);
}

static bool find_uncompleted(struct block_coverage *coverage, struct trace *trace,
			     const struct block_types *types, GError **error)
{
	g_autoptr(Scan) scan = block_scan_create(trace, types->all, error);

	if (!scan)
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));)
		update_uncompleted(coverage->uncompleted, block_event_decode(row));
	return scan_finish(scan, error);
}

bool block_coverage_init(struct block_coverage *coverage, struct trace *trace,
			 const struct block_types *types, GError **error)
{
	*coverage = (struct block_coverage){ .uncompleted = request_set_create() };
	if (!detect_all_threads(coverage, trace, types, error))
		return false;
	coverage->lacks_completions =
		!coverage->has_all_threads &&
		types->row_counts[STEP_COMPLETE] < types->row_counts[STEP_ISSUE];
	if (!coverage->has_all_threads || !may_lack_requeues(trace, types))
		return true;
	return find_uncompleted(coverage, trace, types, error);
}

void block_coverage_deinit(struct block_coverage *coverage)
{
	g_clear_pointer(&coverage->uncompleted, g_tree_unref);
}

bool block_coverage_is_requeued(const struct block_coverage *coverage, struct request request)
{
	request.id = ~request.id;
	return g_tree_lookup_node(coverage->uncompleted, &request);
}
