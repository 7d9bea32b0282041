/* Writes the outcomes, durations and spans of individual faults. */
#pragma once

#include "import/trackers/pairer.h"
#include "store/read/fault_types.h"
#include "store/read/loss_windows.h"
#include "store/write/interval_writer.h"

/* Indexes of span_event.values for a fault event. A value that was not recorded is SPAN_NO_VALUE.
 */
enum {
	FAULT_VALUE_FRAME,
	FAULT_VALUE_IP,
	FAULT_VALUE_ADDRESS,
	FAULT_VALUE_COUNT,
};

struct fault_writer {
	struct interval_writer *intervals;
	struct stack_table *stacks;

	/* Private. */
	struct loss_windows losses;
	struct bulk_table *fault_table;
	struct bulk_table *span_table;
};

/* fault_writer_deinit() is safe after a failure and on a zeroed struct. */
bool fault_writer_init(struct fault_writer *writer, struct interval_writer *intervals,
		       GError **error);
void fault_writer_deinit(struct fault_writer *writer);

/* Loads the losses of the fault `types` and of `call_type`, which may be NULL. */
bool fault_writer_load_losses(struct fault_writer *writer, const GArray *types,
			      const struct stored_type *call_type, GError **error);

/* Returns the start of the first loss after `ts`, `ts` itself within a loss, or INT64_MAX. */
static inline int64_t fault_writer_find_loss(const struct fault_writer *writer, int64_t ts)
{
	return loss_windows_find(&writer->losses, UNKNOWN_ID, ts).to;
}

/* Whether `begin` has a positive timestamp, and the trace has its thread's events on every CPU. */
bool fault_writer_can_measure(const struct fault_writer *writer, const struct span_event *begin);

/* Adds `type` to `scan` with the columns that fault_event_from_row() reads, and itself as the tag.
 */
bool fault_event_add_to_scan(struct scan *scan, const struct fault_type *type, GError **error);
struct span_event fault_event_from_row(const struct scan_row *row);

/* Stores the outcome of the fault `id`, whose duration is unknown. */
void fault_writer_add_outcome(struct fault_writer *writer, int64_t id, enum fault_outcome outcome);

/* Stores a fault with its outcome and duration. `begin` is an event of `type`. */
void fault_writer_add_complete(struct fault_writer *writer, const struct fault_type *type,
			       const struct span_event *begin, enum fault_outcome outcome,
			       int64_t end_id, int64_t end_ts);

/* Stores a truncated span. faults.dur stays NULL, since the duration is only a lower bound. */
void fault_writer_add_truncated(struct fault_writer *writer, const struct fault_type *type,
				const struct span_event *begin, int64_t end_ts);
