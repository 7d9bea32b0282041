/*
 * ftrace records a thread's name and process only in some events, which also correct the thread's
 * earlier rows. So that an import's --comm and --pid select the same rows as those filters do
 * afterwards, a first pass over the trace.dat finds the final name and process of each record's
 * task.
 */
#pragma once

#include "formats/recording.h"
#include "process/thread_table.h"

struct task_history;

/* Reads the whole file once more. `formats_directory` is that of --formats, or NULL. */
struct task_history *task_history_read(const struct recording *recording,
				       const char *formats_directory, GError **error);
void task_history_destroy(struct task_history *history);

/*
 * The task that wrote the event at `record_index`, which must not decrease between calls. NULL if
 * the file changed after the first pass.
 */
const struct task *task_history_find(struct task_history *history, uint64_t record_index,
				     int32_t tid);
