#include "import/trackers/sched/switch_mismatches.h"

#include "base/cleanup.h"
#include "store/read/loss_scope.h"

struct mismatch_search {
	struct sched_coverage *coverage;
	GArray *gaps;
	struct idmap mismatched_tids;
	bool has_untraced_switch; /* a switch involves no thread that can have been traced */
};

enum {
	SWITCH_PREV_PID,
	SWITCH_NEXT_PID,
};

typedef void row_visitor(struct mismatch_search *search, const struct scan_row *row);

static void mismatch_search_deinit(struct mismatch_search *search)
{
	idmap_deinit(&search->mismatched_tids);
}

/* Visits the switches, and the events of `wakeups` unless it is NULL. */
static bool visit_rows(struct mismatch_search *search, const struct stored_type *wakeups,
		       row_visitor *visit, GError **error)
{
	const struct sched_coverage *coverage = search->coverage;
	g_autoptr(Scan) scan = scan_create(coverage->trace, NULL, error);

	if (!scan)
		return false;
	scan_enable_read_ahead(scan);
	if (!scan_add(scan, coverage->types.sched_switch, SCAN_COLUMNS("f_prev_pid", "f_next_pid"),
		      NULL, error))
		return false;
	if (wakeups && !scan_add(scan, wakeups, NULL, NULL, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		if (row->context.cpu >= 0 &&
		    sched_coverage_has_buffer(coverage, row->context.buffer))
			visit(search, row);
	}
	return scan_finish(scan, error);
}

/* Returns whether `row`, which shows `tid` on its CPU, is a mismatch, and if so records it. */
static bool check_current_tid(struct mismatch_search *search, const struct scan_row *row,
			      int32_t tid)
{
	const struct track_coverage *track = &search->coverage->tracks[row->context.cpu + 1];

	if (tid == track->current_tid ||
	    sched_coverage_is_exec_pair(search->coverage, tid, track->current_tid) ||
	    loss_intervals_overlap(&track->losses, track->last_switch_ts, row->ts))
		return false;
	idmap_put(&search->mismatched_tids, (uint32_t)tid, true);
	idmap_put(&search->mismatched_tids, (uint32_t)track->current_tid, true);
	return true;
}

/* A pid filter also passes the wake-ups of a traced thread, whichever thread makes them. */
static void check_waker(struct mismatch_search *search, const struct scan_row *row, int32_t tid)
{
	struct track_coverage *track = &search->coverage->tracks[row->context.cpu + 1];

	if (tid && track->current_tid)
		check_current_tid(search, row, tid);
	if (!track->last_switch_ts)
		track->current_tid = tid;
}

static void check_switch(struct mismatch_search *search, const struct scan_row *row)
{
	struct track_coverage *track = &search->coverage->tracks[row->context.cpu + 1];
	const struct loss gap = { .window = { .from = track->last_switch_ts, .to = row->ts } };
	const int32_t prev_tid = (int32_t)scan_get_integer(row, SWITCH_PREV_PID);
	/* On some kernels perf misses the idle task's events, which affects no other thread. */
	const bool implies_gap = track->current_tid || !row->type->sampled;

	if (!track->last_switch_ts)
		check_waker(search, row, prev_tid);
	else if (check_current_tid(search, row, prev_tid) && implies_gap)
		g_array_append_val(search->gaps, gap);
	track->has_switches = true;
	track->last_switch_ts = row->ts;
	track->current_tid = (int32_t)scan_get_integer(row, SWITCH_NEXT_PID);
}

static void find_mismatch(struct mismatch_search *search, const struct scan_row *row)
{
	if (row->type == search->coverage->types.sched_switch)
		check_switch(search, row);
	else
		check_waker(search, row, row->task->thread->tid);
}

static bool can_be_traced(const struct mismatch_search *search, int32_t tid)
{
	return tid && !idmap_get(&search->mismatched_tids, (uint32_t)tid);
}

/* If only one thread of a switch can have passed a pid filter, then it did. */
static void find_traced_thread(struct mismatch_search *search, const struct scan_row *row)
{
	const int32_t prev_tid = (int32_t)scan_get_integer(row, SWITCH_PREV_PID);
	const int32_t next_tid = (int32_t)scan_get_integer(row, SWITCH_NEXT_PID);
	const bool has_prev = can_be_traced(search, prev_tid);
	const bool has_next = can_be_traced(search, next_tid);

	search->has_untraced_switch |= !has_prev && !has_next;
	if (has_prev != has_next)
		idmap_put(&search->coverage->traced_tids,
			  (uint32_t)(has_prev ? prev_tid : next_tid), true);
}

static bool detect_pid_filter(struct mismatch_search *search, GError **error)
{
	struct idmap *traced_tids = &search->coverage->traced_tids;

	if (!visit_rows(search, NULL, find_traced_thread, error))
		return false;
	if (search->has_untraced_switch) {
		idmap_deinit(traced_tids);
		*traced_tids = (struct idmap){ 0 };
	}
	return true;
}

bool switch_mismatches_classify(struct sched_coverage *coverage, GArray *gaps, GError **error)
{
	const struct stored_type *type = coverage->types.sched_switch;
	const struct stored_type *wakeups = coverage->types.waking ?: coverage->types.wakeup;
	CLEANUP(mismatch_search_deinit)
	struct mismatch_search search = { .coverage = coverage, .gaps = gaps };

	if (!visit_rows(&search, type->sampled ? NULL : wakeups, find_mismatch, error))
		return false;
	if (type->sampled) {
		coverage->lacks_switch_ins =
			!trace_has_feature(coverage->trace, TRACE_SYSTEM_WIDE) &&
			(search.mismatched_tids.count || type->sampling.starts_at_exec);
	} else if (search.mismatched_tids.count && !detect_pid_filter(&search, error)) {
		return false;
	}
	if (coverage->lacks_switch_ins || coverage->traced_tids.count)
		g_array_set_size(gaps, 0);
	return true;
}
