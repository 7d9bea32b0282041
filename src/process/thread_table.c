#include "process/thread_table.h"

void thread_table_init(struct thread_table *threads, const struct idmap *saved_comms,
		       const char *idle_name)
{
	*threads = (struct thread_table){
		.threads = g_ptr_array_new_with_free_func(g_free),
		.tasks = g_ptr_array_new_with_free_func(g_free),
		.saved_comms = saved_comms,
		.idle_name = idle_name,
		.names = g_string_chunk_new(1 << 12),
	};
}

void thread_table_deinit(struct thread_table *threads)
{
	g_ptr_array_unref(threads->threads);
	g_ptr_array_unref(threads->tasks);
	idmap_deinit(&threads->by_tid);
	idmap_deinit(&threads->by_pid_and_tid);
	g_string_chunk_free(threads->names);
}

void thread_table_swap_lookup(struct thread_table *threads, struct thread_lookup *other)
{
	const struct thread_lookup selected = *other;

	*other = (struct thread_lookup){ .by_tid = threads->by_tid,
					 .by_pid_and_tid = threads->by_pid_and_tid,
					 .saved_comms = threads->saved_comms };
	threads->by_tid = selected.by_tid;
	threads->by_pid_and_tid = selected.by_pid_and_tid;
	threads->saved_comms = selected.saved_comms;
}

static struct task *create_task(struct thread_table *threads, struct thread *thread,
				const char *comm, uint64_t ts)
{
	struct task *task = g_new(struct task, 1);

	*task = (struct task){
		.number = threads->tasks->len + 1, .thread = thread, .comm = comm, .start_ts = ts
	};
	g_ptr_array_add(threads->tasks, task);
	thread->task = task;
	return task;
}

static uint64_t make_pid_tid_key(int32_t pid, int32_t tid)
{
	return (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
}

static struct thread *create_thread(struct thread_table *threads, int32_t pid, int32_t tid,
				    uint64_t ts)
{
	struct thread *thread = g_new(struct thread, 1);
	const char *saved_comm = idmap_get_pointer(threads->saved_comms, (uint32_t)tid);

	*thread = (struct thread){ .number = threads->threads->len + 1,
				   .tid = tid,
				   .own_pid = pid,
				   .pid = &thread->own_pid };
	if (!tid && pid == UNKNOWN_ID)
		thread->own_pid = 0;
	thread->start_ts = ts;
	g_ptr_array_add(threads->threads, thread);
	create_task(threads, thread, tid ? saved_comm : threads->idle_name, ts)->guessed =
		tid && saved_comm;
	if (pid != UNKNOWN_ID)
		idmap_put_pointer(&threads->by_pid_and_tid, make_pid_tid_key(pid, tid), thread);
	return thread;
}

struct thread *thread_table_find_or_create(struct thread_table *threads, int32_t pid, int32_t tid)
{
	struct thread *existing = idmap_get_pointer(&threads->by_tid, (uint32_t)tid), *thread;

	if (existing && (pid == UNKNOWN_ID || pid == *existing->pid))
		return existing;
	thread = idmap_get_pointer(&threads->by_pid_and_tid, make_pid_tid_key(pid, tid));
	if (thread)
		return thread;
	thread = create_thread(threads, pid, tid, 0);
	/* A thread that is being reaped loses its pid before its tid. */
	if (existing && pid == -1 && tid != -1)
		thread->task->comm = existing->task->comm;
	else
		idmap_put_pointer(&threads->by_tid, (uint32_t)tid, thread);
	return thread;
}

struct thread *thread_table_fork(struct thread_table *threads, struct thread *parent, int32_t pid,
				 int32_t tid, uint64_t ts)
{
	struct thread *thread = create_thread(threads, pid, tid, ts);

	idmap_put_pointer(&threads->by_tid, (uint32_t)tid, thread);
	thread->parent = parent;
	if (parent->task->comm && !parent->task->guessed && parent->tid && tid) {
		thread->task->comm = parent->task->comm;
		thread->task->guessed = false;
	}
	return thread;
}

static const char *intern_comm(struct thread_table *threads, struct bytes name)
{
	g_autofree char *copy = name.size ? g_strndup((const char *)name.data, name.size) : NULL;

	return g_string_chunk_insert_const(threads->names, copy ? copy : "");
}

static bool has_comm(const struct task *task, struct bytes name)
{
	return task->comm && strlen(task->comm) == name.size &&
	       (!name.size || !memcmp(task->comm, name.data, name.size));
}

void thread_table_set_comm(struct thread_table *threads, struct thread *thread, struct bytes name,
			   uint64_t ts)
{
	if (has_comm(thread->task, name) && !thread->task->guessed)
		return;
	if (thread->has_run || thread->task->by_exec)
		create_task(threads, thread, NULL, ts);
	thread->task->comm = intern_comm(threads, name);
	thread->task->guessed = false;
}

void thread_table_exec(struct thread_table *threads, struct thread *thread, struct bytes name,
		       uint64_t ts)
{
	create_task(threads, thread, intern_comm(threads, name), ts)->by_exec = true;
	thread->exec_ts = ts;
}

void thread_table_confirm_comm(struct thread_table *threads, struct thread *thread,
			       struct bytes name, uint64_t ts)
{
	struct task *task = thread->task;

	if (!thread->tid)
		return;
	if (task->comm && !task->guessed) {
		thread_table_set_comm(threads, thread, name, ts);
		return;
	}
	task->comm = intern_comm(threads, name);
	task->guessed = false;
}

void thread_table_process_record(struct thread_table *threads, const struct record *record)
{
	if (record->type == RECORD_FORK) {
		const struct fork_record *fork = &record->fork;

		thread_table_fork(
			threads,
			thread_table_find_or_create(threads, fork->parent_pid, fork->parent_tid),
			record->pid, record->tid, fork->synthesized ? 0 : record->ts);
		return;
	}

	struct thread *thread = thread_table_find_or_create(threads, record->pid, record->tid);

	if (record->type == RECORD_EXIT) {
		thread->end_ts = record->ts;
		return;
	}

	const struct bytes name = { (const uint8_t *)record->comm.name, strlen(record->comm.name) };

	if (record->comm.exec)
		thread_table_exec(threads, thread, name, record->ts);
	else
		thread_table_set_comm(threads, thread, name, record->ts);
}
