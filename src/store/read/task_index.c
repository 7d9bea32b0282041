#include "store/read/task_index.h"

#include "store/read/scan.h"

/*
 * In a container, perf's samples have namespace tids (0 for threads outside it), but event fields
 * have global tids. A sched_switch sample has both for the previous thread.
 */
static bool load_namespace_tids(struct task_index *index, struct scan *scan, GError **error)
{
	for (const struct scan_row *row; (row = scan_next(scan));) {
		const int32_t local = row->task->thread->tid,
			      global = (int32_t)scan_get_integer(row, 0);

		if (!global || local < 0)
			continue;
		if (local == global && !index->in_namespace)
			break;
		index->in_namespace = true;
		if (local)
			idmap_put(&index->local_tids, (uint32_t)global, (uint32_t)local);
	}
	return scan_finish(scan, error);
}

static void link_tasks(struct task_index *index, const struct trace *trace)
{
	index->next = g_new0(const struct stored_task *, trace->task_count);
	for (size_t i = trace->task_count; i--;) {
		const struct stored_task *task = &trace->tasks[i];
		const uint32_t tid = (uint32_t)task->thread->tid;

		/* perf reports pid -1 for an exiting thread; that is not a new thread. */
		if (task->thread->pid == -1)
			continue;
		index->next[i] = idmap_get_pointer(&index->current, tid);
		idmap_put_pointer(&index->current, tid, task);
	}
}

bool task_index_init(struct task_index *index, struct trace *trace,
		     const struct stored_type *sched_switch, GError **error)
{
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);

	*index = (struct task_index){ 0 };
	if (!scan)
		return false;
	link_tasks(index, trace);
	if (!sched_switch || !sched_switch->sampled)
		return true;
	if (!scan_add(scan, sched_switch, SCAN_COLUMNS("f_prev_pid"), NULL, error))
		return false;
	return load_namespace_tids(index, scan, error);
}

void task_index_deinit(struct task_index *index)
{
	idmap_deinit(&index->local_tids);
	idmap_deinit(&index->current);
	g_free(index->next);
}

const struct stored_task *task_index_find(struct task_index *index, int32_t tid, int64_t ts)
{
	if (tid && index->in_namespace) {
		tid = (int32_t)idmap_get(&index->local_tids, (uint32_t)tid);
		if (!tid)
			return NULL;
	}

	const struct stored_task *task = idmap_get_pointer(&index->current, (uint32_t)tid);

	while (task && index->next[task->index] && index->next[task->index]->start_ts <= ts) {
		task = index->next[task->index];
		idmap_put_pointer(&index->current, (uint32_t)tid, task);
	}
	return task;
}
