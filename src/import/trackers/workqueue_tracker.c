/* Executions of work items. */
#include "import/trackers/span_kinds.h"
#include "import/trackers/span_tracker.h"
#include "store/read/stack_table.h"

static enum span_edge decode_work_item(void *names, const struct scan_row *row, enum span_edge edge,
				       struct span_event *event)
{
	event->name = stack_table_get_name(names, scan_get_integer(row, 0));
	return edge;
}

bool workqueue_tracker_run(struct interval_writer *writer, GError **error)
{
	/* A worker runs one item at a time. The end event has `function` only since Linux 5.6. */
	const struct span_kind kind = {
		.name = "workqueue",
		.pairing = {
			.mode = PAIR_EXCLUSIVE,
			.scope = SCOPE_THREAD,
			.decode_event = decode_work_item,
			PAIRING_SOURCES({ .edge = EDGE_BEGIN,
					  .system = "workqueue",
					  .event = "workqueue_execute_start",
					  .number_column = "f_work",
					  .decode_columns = SCAN_COLUMNS("n_function_symbol") },
					{ .edge = EDGE_END,
					  .system = "workqueue",
					  .event = "workqueue_execute_end",
					  .number_column = "f_work",
					  .decode_columns = SCAN_COLUMNS("n_function_symbol") }),
		},
	};
	g_autoptr(StackTable) names = stack_table_create(writer->trace, error);

	if (!names)
		return false;
	if (!span_tracker_run(writer, &kind, names, error))
		return false;
	return stack_table_finish(names, error);
}
