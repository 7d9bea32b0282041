#include "import/trackers/sched/coverage_loader.h"

#include "import/trackers/sched/switch_mismatches.h"
#include "store/read/loss_scope.h"

/* Only the switch records of a system-wide recording have other_tid. */
static bool detect_per_thread_mode(struct sched_coverage *coverage, GError **error)
{
	if (!coverage->types.records)
		return true;

	g_autoptr(Scan) scan = scan_create(coverage->trace, NULL, error);

	if (!scan)
		return false;
	if (!scan_add(scan, coverage->types.records, SCAN_COLUMNS("other_tid"), NULL, error))
		return false;

	const struct scan_row *first = scan_next(scan);

	coverage->is_per_thread = first && (first->context.cpu < 0 || scan_is_null(first, 0));
	return scan_finish(scan, error);
}

/* perf enables its events one at a time, so an earlier event does not show that switches were
 * recorded. */
static bool start_at_first_switch(struct sched_coverage *coverage, GError **error)
{
	const struct stored_type *sched_switch = coverage->types.sched_switch;

	if (coverage->types.records || !sched_switch->sampled)
		return true;

	g_autoptr(Scan) scan = scan_create(coverage->trace, NULL, error);

	if (!scan)
		return false;
	if (!scan_add(scan, sched_switch, NULL, NULL, error))
		return false;

	const struct scan_row *first = scan_next(scan);

	if (first)
		coverage->extent.from = MAX(coverage->extent.from, first->ts);
	return scan_finish(scan, error);
}

static bool detect_two_boots(const struct trace *trace)
{
	return diagnostics_get_count(&trace->diagnostics, DIAGNOSTIC_MIXED_CLOCKS) &&
	       trace->boot_maps->len;
}

/* perf records no exit for a thread that execs, since it takes the tid of the leader. */
static void find_threads_without_exit(struct sched_coverage *coverage)
{
	for (size_t i = coverage->trace->thread_count; i--;) {
		const struct stored_thread *thread = &coverage->trace->threads[i];

		if (thread->pid > 0 && thread->tid > 0 && thread->tid != thread->pid &&
		    !thread->end_ts)
			idmap_put(&coverage->exec_callers, thread->pid, thread->tid);
	}
}

static bool load_exec_callers(struct sched_coverage *coverage, GError **error)
{
	if (trace_has_feature(coverage->trace, TRACE_TASK_RECORDS))
		find_threads_without_exit(coverage);
	if (!coverage->types.exec)
		return true;

	g_autoptr(Scan) scan = scan_create(coverage->trace, NULL, error);

	if (!scan)
		return false;
	if (!scan_add(scan, coverage->types.exec, SCAN_COLUMNS("f_pid", "f_old_pid"), NULL, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		const uint32_t tid = scan_get_integer(row, 0), old_tid = scan_get_integer(row, 1);

		if (old_tid && old_tid != tid)
			idmap_put(&coverage->exec_callers, tid, old_tid);
	}
	return scan_finish(scan, error);
}

/* Returns the losses of the selected boot, or NULL on failure. */
static GArray *load_losses(const struct sched_coverage *coverage, GError **error)
{
	GArray *losses = loss_scope_load(coverage->trace, coverage->types.sched_switch, error);
	unsigned int kept_count = 0;

	if (!losses)
		return NULL;
	for (size_t i = 0; i < losses->len; i++) {
		const struct loss loss = g_array_index(losses, struct loss, i);

		if (sched_coverage_has_buffer(coverage, loss.buffer))
			g_array_index(losses, struct loss, kept_count++) = loss;
	}
	return g_array_set_size(losses, kept_count);
}

static void add_cpu_loss(struct sched_coverage *coverage, const struct loss *loss)
{
	if (!coverage->is_per_thread)
		loss_intervals_add(&coverage->tracks[MAX(loss->cpu + 1, 0)].losses, loss->window);
}

/* ftrace counts the events that it drops from a full buffer, but does not mark where it did. */
static bool detect_unmarked_losses(const struct sched_coverage *coverage, bool *result,
				   GError **error)
{
	const struct stored_type *type = trace_find_type(coverage->trace, ROLE_LOSS, NULL);
	const uint64_t total =
		diagnostics_get_count(&coverage->trace->diagnostics, DIAGNOSTIC_LOST_EVENTS);
	uint64_t marked_count = 0;

	*result = total && !trace_has_feature(coverage->trace, TRACE_EVENT_ATTRS);
	if (!*result || !type)
		return true;

	g_autoptr(Scan) scan = scan_create(coverage->trace, NULL, error);

	if (!scan)
		return false;
	if (!scan_add(scan, type, SCAN_COLUMNS("count"), NULL, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		marked_count += scan_get_integer(row, 0);
		/* A loss without a count accounts for the rest of `total`. */
		*result &= !scan_is_null(row, 0);
	}
	*result &= marked_count < total;
	return scan_finish(scan, error);
}

/* A buffer that nobody drains stays full, so any CPU may have lost all after its last switch. */
static void add_trailing_losses(struct sched_coverage *coverage, GArray *losses)
{
	for (size_t i = 0; i < coverage->track_count; i++) {
		const struct track_coverage *track = &coverage->tracks[i];
		const struct loss loss = {
			.window = { .from = track->last_switch_ts, .to = INT64_MAX },
			.cpu = (int32_t)i - 1,
		};

		if (!track->has_switches)
			continue;
		add_cpu_loss(coverage, &loss);
		g_array_append_val(losses, loss);
	}
}

static bool mark_switch_tracks(struct sched_coverage *coverage, GError **error)
{
	const struct sched_event_types *types = &coverage->types;
	g_autoptr(Scan) scan = scan_create(coverage->trace, NULL, error);
	struct time_window extent = { .from = INT64_MAX, .to = INT64_MIN };

	if (!scan)
		return false;
	if (!scan_add(scan, types->records ?: types->sched_switch, NULL, NULL, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		if (!sched_coverage_has_buffer(coverage, row->context.buffer))
			continue;

		struct track_coverage *track = &coverage->tracks[sched_coverage_get_track(
			coverage, row->task, row->context.cpu)];

		track->has_switches = true;
		if (types->records)
			track->last_switch_ts = row->ts;
		extent = (struct time_window){ .from = MIN(extent.from, row->ts),
					       .to = MAX(extent.to, row->ts) };
		if (coverage->has_two_boots)
			idmap_put_pointer(&coverage->boot_tasks, (uint32_t)row->task->thread->tid,
					  row->task);
	}
	if (coverage->has_two_boots)
		coverage->extent = extent;
	return scan_finish(scan, error);
}

static bool has_track_without_switches(const struct sched_coverage *coverage)
{
	const size_t first = coverage->is_per_thread ? 0 : 1;
	const size_t end = coverage->is_per_thread || !coverage->trace->cpus
				   ? coverage->track_count
				   : MIN((size_t)coverage->trace->cpus + 1, coverage->track_count);

	for (size_t i = first; i < end; i++) {
		if (!coverage->tracks[i].has_switches)
			return true;
	}
	return false;
}

/* Returns an SQL condition for the rows of the CPUs without switches. The caller frees it. */
static char *format_cpu_condition(const struct sched_coverage *coverage)
{
	GString *sql = g_string_new(NULL);

	g_string_printf(sql, CTX_CPU " NOT IN (-1", "ctx");
	for (size_t i = 1; !coverage->is_per_thread && i < coverage->track_count; i++) {
		if (coverage->tracks[i].has_switches)
			g_string_append_printf(sql, ", %zu", i - 1);
	}
	return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

/* In a per-thread recording, a tracepoint can also fire in a thread that perf does not follow. */
static bool implies_running(const struct sched_coverage *coverage, const struct stored_type *type)
{
	if (type->role != ROLE_EVENT && type->role != ROLE_CALL)
		return false;
	return !coverage->is_per_thread || !type->system;
}

static void record_event(struct sched_coverage *coverage, const struct scan_row *row)
{
	struct track_coverage *track =
		&coverage->tracks[sched_coverage_get_track(coverage, row->task, row->context.cpu)];

	if (track->has_switches || !row->ts ||
	    !sched_coverage_has_buffer(coverage, row->context.buffer))
		return;
	if (!track->first_task) {
		track->first_task = row->task;
		track->first_event_ts = row->ts;
	}
	track->has_several_threads |= track->first_task->thread != row->task->thread;
}

/* Only its other events identify a thread that never leaves its CPU. */
static bool scan_tracks_without_switches(struct sched_coverage *coverage, GError **error)
{
	if (!has_track_without_switches(coverage))
		return true;

	g_autofree char *test = format_cpu_condition(coverage);
	g_autofree char *names = g_strdup(", r.ctx AS ctx");
	const struct scan_condition condition = { .names = names, .test = test };
	g_autoptr(Scan) scan = scan_create(coverage->trace, NULL, error);

	if (!scan)
		return false;
	for (size_t i = 0; i < coverage->trace->types->len; i++) {
		const struct stored_type *type = coverage->trace->types->pdata[i];

		if (!implies_running(coverage, type))
			continue;
		if (!scan_add_where(scan, type, NULL, coverage->is_per_thread ? NULL : &condition,
				    NULL, error))
			return false;
	}
	for (const struct scan_row *row; (row = scan_next(scan));)
		record_event(coverage, row);
	return scan_finish(scan, error);
}

static int compare_loss_ends(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;

	return (a->window.to > b->window.to) - (a->window.to < b->window.to);
}

static bool load_gaps(struct sched_coverage *coverage, GError **error)
{
	g_autoptr(GArray) losses = load_losses(coverage, error);
	g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(struct loss));
	bool has_trailing_losses;

	if (!losses)
		return false;
	for (size_t i = 0; i < losses->len; i++)
		add_cpu_loss(coverage, &g_array_index(losses, struct loss, i));
	if (!coverage->types.records && !switch_mismatches_classify(coverage, gaps, error))
		return false;
	if (!detect_unmarked_losses(coverage, &has_trailing_losses, error))
		return false;
	if (has_trailing_losses)
		add_trailing_losses(coverage, losses);
	loss_intervals_init_from_losses(&coverage->losses, losses);
	g_array_append_vals(gaps, losses->data, losses->len);
	g_array_sort(gaps, compare_loss_ends);
	loss_intervals_init_from_losses(&coverage->gaps, gaps);
	return true;
}

bool sched_coverage_load(struct sched_coverage *coverage, GError **error)
{
	struct trace *trace = coverage->trace;

	coverage->has_two_boots = detect_two_boots(trace);
	coverage->extent = (struct time_window){ .from = trace->first_ts, .to = trace->last_ts };
	if (!trace_load_threads(trace, error))
		return false;
	if (!start_at_first_switch(coverage, error))
		return false;
	if (!detect_per_thread_mode(coverage, error))
		return false;
	coverage->track_count = coverage->is_per_thread ? trace->thread_count : CTX_CPU_MASK + 1;
	coverage->tracks = g_new0(struct track_coverage, coverage->track_count);
	if (!load_exec_callers(coverage, error))
		return false;
	/* Otherwise switch_mismatches_classify() marks the tracks, which saves a scan. */
	if (coverage->types.records || coverage->has_two_boots) {
		if (!mark_switch_tracks(coverage, error))
			return false;
	}
	if (!load_gaps(coverage, error))
		return false;
	return scan_tracks_without_switches(coverage, error);
}

void sched_coverage_deinit(struct sched_coverage *coverage)
{
	for (size_t i = 0; i < coverage->track_count; i++)
		loss_intervals_deinit(&coverage->tracks[i].losses);
	g_free(coverage->tracks);
	loss_intervals_deinit(&coverage->losses);
	loss_intervals_deinit(&coverage->gaps);
	idmap_deinit(&coverage->traced_tids);
	idmap_deinit(&coverage->exec_callers);
	idmap_deinit(&coverage->boot_tasks);
}
