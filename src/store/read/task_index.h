/* Resolves a tid in an event field to a task, for non-decreasing timestamps. */
#pragma once

#include "base/idmap.h"
#include "store/read/trace.h"

struct task_index {
	struct idmap current;		 /* by tid */
	const struct stored_task **next; /* by task index: the next task with the same tid */
	struct idmap local_tids;	 /* maps a global tid to the tid in the PID namespace */
	bool in_namespace;
};

/* `sched_switch` is the stored type of that event, or NULL. */
bool task_index_init(struct task_index *index, struct trace *trace,
		     const struct stored_type *sched_switch, GError **error);
void task_index_deinit(struct task_index *index);

/* Returns NULL if `tid` is unknown. `ts` must not decrease between calls. */
const struct stored_task *task_index_find(struct task_index *index, int32_t tid, int64_t ts);
