/* The time that a CPU spends in an idle state. */
#include "import/trackers/span_kinds.h"
#include "import/trackers/span_tracker.h"

#define PWR_EVENT_EXIT UINT32_MAX
#define STATE_NAME_SIZE sizeof("4294967295")

static enum span_edge decode_cpu_idle(void *name_buffer, const struct scan_row *row,
				      enum span_edge edge G_GNUC_UNUSED, struct span_event *event)
{
	const uint32_t state = (uint32_t)scan_get_integer(row, 0);

	if (scan_is_null(row, 0))
		return EDGE_NONE;
	if (state == PWR_EVENT_EXIT)
		return EDGE_END;
	g_snprintf(name_buffer, STATE_NAME_SIZE, "%u", state);
	event->name = name_buffer;
	return EDGE_BEGIN;
}

bool idle_tracker_run(struct interval_writer *writer, GError **error)
{
	char name_buffer[STATE_NAME_SIZE];
	const struct span_kind kind = {
		.name = "idle",
		.pairing = {
			/* A cpuidle driver that calls the architecture's idle function begins twice. */
			.mode = PAIR_KEEP_FIRST,
			.scope = SCOPE_CPU,
			.decode_event = decode_cpu_idle,
			PAIRING_SOURCES({ .edge = EDGE_BOTH,
					  .system = "power",
					  .event = "cpu_idle",
					  .key_columns = { "f_cpu_id" },
					  .decode_columns = SCAN_COLUMNS("f_state") }),
		},
	};

	return span_tracker_run(writer, &kind, name_buffer, error);
}
