/*
 * Links the entry and the exit of execve, which can differ in both thread and number, and tells the
 * namer where a thread starts a new program.
 */
#pragma once

#include "import/trackers/pairer.h"
#include "import/trackers/syscall_namer.h"

struct exec_linker {
	bool has_unmatched_exit; /* so an exec without an exit may have returned under another tid
				  */

	/* Private. */
	const struct trace *trace;
	struct syscall_namer *namer;
	struct pairer *pairer;
	struct thread_exec *threads; /* by thread index */
	int64_t *exec_times;	     /* by task index: the thread's latest exec until then, or 0 */
	GHashTable *callers;	     /* the set of struct stored_thread that are in an exec */
};

void exec_linker_init(struct exec_linker *linker, const struct trace *trace,
		      struct syscall_namer *namer, struct pairer *pairer);

/* Safe on a zeroed struct. */
void exec_linker_deinit(struct exec_linker *linker);

/* Call it for each event, since a new task can show an exec whose call was not recorded. */
void exec_linker_process_task(struct exec_linker *linker, const struct stored_task *task);

void exec_linker_process_entry(struct exec_linker *linker, const struct stored_thread *thread,
			       int64_t nr);

/* `row` is a sched_process_exec, with the columns of syscall_sources.h. */
void exec_linker_process_event(struct exec_linker *linker, const struct scan_row *row);

/* `exit` is of any call that returned 0. For an exec, its number becomes that of the entry. */
void exec_linker_process_exit(struct exec_linker *linker, struct span_event *exit,
			      bool is_first_event);

/* `row` is the entry of a call. An exec that its thread is still in may have succeeded. */
void exec_linker_process_missing_exit(struct exec_linker *linker, const struct scan_row *row);

/* Records that `thread` is in no exec. */
void exec_linker_clear(struct exec_linker *linker, const struct stored_thread *thread);
