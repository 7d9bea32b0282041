#include "import/trackers/fault_writer.h"

#include "import/trackers/span_tracker.h"

/* The scan's columns begin with the values. */
#define STACK_COLUMN FAULT_VALUE_COUNT

bool fault_writer_init(struct fault_writer *writer, struct interval_writer *intervals,
		       GError **error)
{
	*writer = (struct fault_writer){
		.intervals = intervals,
		.stacks = stack_table_create(intervals->trace, error),
		.fault_table = bulk_add_fixed_table(intervals->bulk, &faults_spec),
		.span_table = bulk_add_fixed_table(intervals->bulk, &spans_spec),
	};
	return writer->stacks;
}

void fault_writer_deinit(struct fault_writer *writer)
{
	g_clear_pointer(&writer->stacks, stack_table_destroy);
	loss_windows_deinit(&writer->losses);
}

bool fault_writer_load_losses(struct fault_writer *writer, const GArray *types,
			      const struct stored_type *call_type, GError **error)
{
	g_autoptr(GPtrArray) stored_types = g_ptr_array_new();

	for (size_t i = 0; i < types->len; i++)
		g_ptr_array_add(stored_types, (void *)fault_types_get(types, i)->type);
	if (call_type)
		g_ptr_array_add(stored_types, (void *)call_type);
	loss_windows_deinit(&writer->losses);
	return loss_windows_init(&writer->losses, writer->intervals->trace, stored_types, false,
				 error);
}

/* perf gives the tids 0 and -1 to any thread outside its PID namespace, and to exiting ones. */
bool fault_writer_can_measure(const struct fault_writer *writer, const struct span_event *begin)
{
	return begin->ts > 0 && begin->task->thread->tid > 0 &&
	       !trace_has_feature(writer->intervals->trace, TRACE_FILTERED_CPUS);
}

bool fault_event_add_to_scan(struct scan *scan, const struct fault_type *type, GError **error)
{
	const struct fault_columns names = fault_columns_from_layout(type->type->layout);

	return scan_add(scan, type->type,
			SCAN_COLUMNS(names.frame, names.ip, names.address, "stack"), (void *)type,
			error);
}

struct span_event fault_event_from_row(const struct scan_row *row)
{
	struct span_event event = span_event_from_row(row);

	event.stack_id = scan_get_integer(row, STACK_COLUMN);
	for (int i = 0; i < FAULT_VALUE_COUNT; i++)
		event.values[i] = scan_is_null(row, i) ? SPAN_NO_VALUE : scan_get_integer(row, i);
	return event;
}

static struct row add_fault_row(struct fault_writer *writer, int64_t id, enum fault_outcome outcome)
{
	const struct row row = bulk_add_row(writer->intervals->bulk, writer->fault_table, id);

	row_set(row, COL_FAULT_OUTCOME, outcome);
	return row;
}

/* Only the event that the `faults` view shows has a span. */
static void add_span(struct fault_writer *writer, const struct fault_type *type,
		     struct span_event begin, const struct span_event *end, int64_t end_ts)
{
	const struct frame *frame =
		stack_table_get_frame(writer->stacks, begin.values[FAULT_VALUE_FRAME]);
	const struct span span = {
		.begin = &begin,
		.end = end,
		.ts = begin.ts,
		.dur = end_ts - begin.ts,
	};

	if (!(type->counted_modes & fault_type_get_mode(type, frame)))
		return;
	begin.name = frame->symbol;
	span_tracker_add_row(writer->intervals, writer->span_table, "fault", &span);
}

void fault_writer_add_outcome(struct fault_writer *writer, int64_t id, enum fault_outcome outcome)
{
	add_fault_row(writer, id, outcome);
}

void fault_writer_add_complete(struct fault_writer *writer, const struct fault_type *type,
			       const struct span_event *begin, enum fault_outcome outcome,
			       int64_t end_id, int64_t end_ts)
{
	const struct span_event end = { .id = end_id, .values = { SPAN_NO_VALUE } };

	row_set(add_fault_row(writer, begin->id, outcome), COL_FAULT_DUR, end_ts - begin->ts);
	add_span(writer, type, *begin, &end, end_ts);
}

void fault_writer_add_truncated(struct fault_writer *writer, const struct fault_type *type,
				const struct span_event *begin, int64_t end_ts)
{
	add_span(writer, type, *begin, NULL, end_ts);
}
