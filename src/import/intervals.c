#include "import/intervals.h"

#include "base/cleanup.h"
#include "import/trackers/fault_tracker.h"
#include "import/trackers/irq_tracker.h"
#include "import/trackers/sched/sched_tracker.h"
#include "import/trackers/span_kinds.h"
#include "import/trackers/syscall_tracker.h"
#include "store/write/interval_writer.h"

/* Each tracker scans the event types that it needs, and adds rows to its own tables. */
static bool (*const trackers[])(struct interval_writer *writer, GError **error) = {
	syscall_tracker_run,
	irq_tracker_run,
	block_tracker_run,
	idle_tracker_run,
	lock_tracker_run,
	marker_tracker_run,
	probe_tracker_run,
	workqueue_tracker_run,
	fault_tracker_run,
	sched_tracker_run,
	NULL,
};

bool intervals_derive(sqlite3 *db, const char *trace_name, GError **error)
{
	g_autoptr(Trace) trace = trace_open(db, trace_name, error);
	CLEANUP(interval_writer_deinit) struct interval_writer writer = { 0 };

	if (!trace)
		return false;
	if (!interval_writer_init(&writer, trace, error))
		return false;
	for (size_t i = 0; trackers[i]; i++) {
		if (!trackers[i](&writer, error))
			return false;
	}
	return interval_writer_finish(&writer, error);
}
