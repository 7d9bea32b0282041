/* The threads and tasks of a recording, indexed by tid. */
#pragma once

#include "base/idmap.h"
#include "model/task.h"

struct thread_table {
	GPtrArray *threads;
	GPtrArray *tasks;
	struct idmap by_tid;
	struct idmap by_pid_and_tid; /* for a tid that occurs with several pids, such as -1 */
	const struct idmap *saved_comms;
	const char *idle_name;
	GStringChunk *names;
};

/* The members of struct thread_table that are specific to one boot. */
struct thread_lookup {
	struct idmap by_tid;
	struct idmap by_pid_and_tid;
	const struct idmap *saved_comms;
};

void thread_table_init(struct thread_table *threads, const struct idmap *saved_comms,
		       const char *idle_name);
void thread_table_deinit(struct thread_table *threads);

/* Swaps the tid indexes with those of another boot. The threads of both remain in the table. */
void thread_table_swap_lookup(struct thread_table *threads, struct thread_lookup *other);

/* Returns the current thread with this tid, and creates it if needed. `pid` may be UNKNOWN_ID. */
struct thread *thread_table_find_or_create(struct thread_table *threads, int32_t pid, int32_t tid);

/* Creates a new thread for `tid`, which inherits the comm of `parent`. */
struct thread *thread_table_fork(struct thread_table *threads, struct thread *parent, int32_t pid,
				 int32_t tid, uint64_t ts);

/* Sets the comm of `thread` from `ts` onwards. */
void thread_table_set_comm(struct thread_table *threads, struct thread *thread, struct bytes name,
			   uint64_t ts);
void thread_table_exec(struct thread_table *threads, struct thread *thread, struct bytes name,
		       uint64_t ts);

/* As thread_table_set_comm(), but replaces an unknown or guessed comm retroactively. */
void thread_table_confirm_comm(struct thread_table *threads, struct thread *thread,
			       struct bytes name, uint64_t ts);

/* Applies a RECORD_COMM, RECORD_FORK or RECORD_EXIT. */
void thread_table_process_record(struct thread_table *threads, const struct record *record);

/* Returns the pid, or the tid if the pid is unknown. */
static inline int32_t thread_get_process_key(const struct thread *thread)
{
	return *thread->pid == UNKNOWN_ID ? thread->tid : *thread->pid;
}
