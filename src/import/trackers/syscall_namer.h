/*
 * Names system calls, and stores their types: a type is a number in one ABI.
 *
 * A 32-bit program on a 64-bit kernel has other numbers, and raw_syscalls does not mark its calls.
 * A call with an argument above 32 bits is native. A thread's other, "narrow" calls form runs,
 * whose types are named when the run ends, or if its ABI is still unknown then, after the trace.
 */
#pragma once

#include "base/idmap.h"
#include "import/trackers/syscall_table.h"
#include "store/write/interval_writer.h"

struct syscall_namer {
	struct syscall_table table;

	/* Private. */
	struct interval_writer *writer;
	struct bulk_table *type_table;
	struct idmap native_types;  /* by number */
	struct thread_abi *threads; /* by thread index */
	struct idmap image_by_pid;
	GPtrArray *images;
	GPtrArray *undecided_runs;
	bool has_compat_image;
};

/* The trace's threads must be loaded. */
void syscall_namer_init(struct syscall_namer *namer, struct interval_writer *writer);
void syscall_namer_deinit(struct syscall_namer *namer);

/* Returns the type id of a call. `args` is a JSON array of integers, or NULL. */
int64_t syscall_namer_get_type(struct syscall_namer *namer, const struct stored_task *task,
			       int64_t nr, const char *args);

/* Adds a native type. `default_name` applies if `nr`, which may be INT64_MIN, is unknown. */
int64_t syscall_namer_add_native_type(struct syscall_namer *namer, int64_t nr,
				      const char *default_name);

/* Records that the thread's latest call was native. */
void syscall_namer_confirm_native(struct syscall_namer *namer, const struct stored_task *task);

/* Records that the thread runs a new program from `ts` on, whose ABI may be known. */
void syscall_namer_record_exec(struct syscall_namer *namer, const struct stored_task *task,
			       int64_t ts, enum syscall_abi abi);

/* Records that the thread may run a new program from `ts` on, as after a loss. */
void syscall_namer_record_possible_exec(struct syscall_namer *namer, const struct stored_task *task,
					int64_t ts);

/* Returns the thread's ABI as far as its calls until now show it. */
enum syscall_abi syscall_namer_get_abi(const struct syscall_namer *namer,
				       const struct stored_task *task);

/* Writes the remaining types. */
void syscall_namer_finish(struct syscall_namer *namer);
