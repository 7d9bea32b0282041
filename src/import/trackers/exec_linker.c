#include "import/trackers/exec_linker.h"

#include "import/trackers/syscall_sources.h"

struct thread_exec {
	int64_t exec_ts; /* of its latest task that an exec started */
	bool is_in_exec;
	int64_t nr; /* of the entry, if `is_in_exec` */
};

static int64_t *build_exec_times(const struct trace *trace)
{
	g_autofree int64_t *by_thread = g_new0(int64_t, trace->thread_count);
	int64_t *by_task = g_new(int64_t, trace->task_count);

	for (size_t i = 0; i < trace->task_count; i++) {
		const struct stored_task *task = &trace->tasks[i];

		if (task->by_exec)
			by_thread[task->thread->index] = task->start_ts;
		by_task[i] = by_thread[task->thread->index];
	}
	return by_task;
}

void exec_linker_init(struct exec_linker *linker, const struct trace *trace,
		      struct syscall_namer *namer, struct pairer *pairer)
{
	*linker = (struct exec_linker){
		.trace = trace,
		.namer = namer,
		.pairer = pairer,
		.threads = g_new0(struct thread_exec, trace->thread_count),
		.exec_times = build_exec_times(trace),
		.callers = g_hash_table_new(NULL, NULL),
	};
}

void exec_linker_deinit(struct exec_linker *linker)
{
	g_clear_pointer(&linker->callers, g_hash_table_unref);
	g_free(linker->exec_times);
	g_free(linker->threads);
}

void exec_linker_process_task(struct exec_linker *linker, const struct stored_task *task)
{
	struct thread_exec *thread = &linker->threads[task->thread->index];
	const int64_t exec_ts = linker->exec_times[task->index];

	if (exec_ts != thread->exec_ts)
		syscall_namer_record_exec(linker->namer, task, exec_ts, ABI_UNKNOWN);
	thread->exec_ts = exec_ts;
}

void exec_linker_process_entry(struct exec_linker *linker, const struct stored_thread *thread,
			       int64_t nr)
{
	linker->threads[thread->index].is_in_exec = true;
	linker->threads[thread->index].nr = nr;
	g_hash_table_add(linker->callers, (void *)thread);
}

void exec_linker_clear(struct exec_linker *linker, const struct stored_thread *thread)
{
	if (!linker->threads[thread->index].is_in_exec)
		return;
	linker->threads[thread->index].is_in_exec = false;
	g_hash_table_remove(linker->callers, thread);
}

void exec_linker_process_missing_exit(struct exec_linker *linker, const struct scan_row *row)
{
	if (!linker->threads[row->task->thread->index].is_in_exec)
		return;
	syscall_namer_record_possible_exec(linker->namer, row->task, row->ts);
	exec_linker_clear(linker, row->task->thread);
}

/* An exec from another thread returns under the tid of the leader, which emitted `event`. */
static void move_to_leader(struct exec_linker *linker, const struct stored_thread *caller,
			   const struct span_event *event)
{
	exec_linker_clear(linker, caller);
	exec_linker_process_entry(linker, event->task->thread, linker->threads[caller->index].nr);
	pairer_move_thread(linker->pairer, caller->tid, event);
}

static bool has_tid(const struct stored_thread *thread, int64_t tid)
{
	return thread->tid == tid;
}

static bool can_have_pid(const struct stored_thread *thread, int64_t pid)
{
	return thread->pid == pid || thread->pid == UNKNOWN_ID;
}

/* Returns the thread in an exec that matches `id`, or NULL unless there is exactly one. */
static const struct stored_thread *
find_caller(const struct exec_linker *linker,
	    bool (*matches)(const struct stored_thread *, int64_t), int64_t id)
{
	const struct stored_thread *caller = NULL;
	GHashTableIter iterator;
	void *thread;

	g_hash_table_iter_init(&iterator, linker->callers);
	while (g_hash_table_iter_next(&iterator, &thread, NULL)) {
		if (!matches(thread, id))
			continue;
		if (caller)
			return NULL;
		caller = thread;
	}
	return caller;
}

/* In a PID namespace the fields differ from the sample's tid, so the exit must find the caller. */
void exec_linker_process_event(struct exec_linker *linker, const struct scan_row *row)
{
	const int64_t pid = scan_get_integer(row, EXEC_COLUMN_PID);
	const int64_t old_pid = scan_get_integer(row, EXEC_COLUMN_OLD_PID);

	if (pid == old_pid || pid != row->task->thread->tid)
		return;

	const struct stored_thread *caller = find_caller(linker, has_tid, old_pid);
	const struct span_event event = span_event_from_row(row);

	if (caller)
		move_to_leader(linker, caller, &event);
}

/* `exit` is of a successful exec that its thread did not enter. */
static void link_unmatched_exit(struct exec_linker *linker, const struct span_event *exit,
				bool is_first_event)
{
	const int32_t tid = exit->task->thread->tid;
	const struct stored_thread *caller = find_caller(linker, can_have_pid, tid);

	/* A thread's first event can be the exit of its own exec, from before the trace. */
	if (caller && (caller->pid == tid || !is_first_event))
		move_to_leader(linker, caller, exit);
	else if (g_hash_table_size(linker->callers))
		linker->has_unmatched_exit = true;
}

static bool is_exec(const struct exec_linker *linker, enum syscall_abi abi, int64_t nr)
{
	return syscall_table_classify(&linker->namer->table, abi, nr) & SYSCALL_EXEC;
}

/* Since Linux 4.12, an exec on x86-64 exits with the number of execve in the new program's ABI. */
static enum syscall_abi get_new_abi(const struct exec_linker *linker, const struct span_event *exit,
				    enum syscall_abi old_abi)
{
	const struct syscall_table *table = &linker->namer->table;
	const char *kernel = linker->trace->kernel;

	if (table->arch != ARCH_X86_64 || syscall_table_is_x32(table, exit->number))
		return ABI_UNKNOWN;
	if (kernel && strverscmp(kernel, "4.12") < 0)
		return ABI_UNKNOWN;
	if (is_exec(linker, ABI_NATIVE, exit->number))
		return ABI_NATIVE;
	/* The execve of i386 has the number of the native munmap. */
	if (old_abi == ABI_UNKNOWN && linker->threads[exit->task->thread->index].nr == exit->number)
		return ABI_UNKNOWN;
	return ABI_COMPAT;
}

void exec_linker_process_exit(struct exec_linker *linker, struct span_event *exit,
			      bool is_first_event)
{
	if (!is_exec(linker, ABI_UNKNOWN, exit->number))
		return;

	const struct thread_exec *thread = &linker->threads[exit->task->thread->index];
	const enum syscall_abi old_abi = syscall_namer_get_abi(linker->namer, exit->task);

	if (!thread->is_in_exec) {
		if (old_abi == ABI_COMPAT || !is_exec(linker, ABI_NATIVE, exit->number))
			return;
		link_unmatched_exit(linker, exit, is_first_event);
	}
	syscall_namer_record_exec(linker->namer, exit->task, exit->ts,
				  get_new_abi(linker, exit, old_abi));
	if (thread->is_in_exec)
		exit->number = thread->nr;
}
