/* The id sequences. Each trace owns one contiguous range of each. */
#pragma once

#include "store/schema/span_tables.h"
#include "store/schema/state_tables.h"
#include "store/schema/table_spec.h"

enum id_space {
	SPACE_ROWS, /* shared by all _rows_N tables and _times */
	SPACE_THREADS,
	SPACE_TASKS,
	SPACE_NAMES,
	SPACE_FRAMES,
	SPACE_STACKS,
	SPACE_MAPPINGS,
	SPACE_INTERVAL_NAMES,
	SPACE_SYSCALL_TYPES,
	SPACE_THREAD_STATES,
	SPACE_STATE_BLOCKS,
	SPACE_COUNT,
};

/* The trackers fill the spaces from this one on, after the trace is stored. */
#define FIRST_INTERVAL_SPACE SPACE_INTERVAL_NAMES

/* Both bounds are inclusive. An empty range has last == first - 1. */
struct id_range {
	int64_t first;
	int64_t last;
};

/* The table that is keyed by the ids of `space`. Its name identifies the space in _ranges. */
static inline const struct table_spec *id_space_get_table(enum id_space space)
{
	static const struct table_spec *const tables[SPACE_COUNT] = {
		[SPACE_ROWS] = &times_spec,
		[SPACE_THREADS] = &threads_spec,
		[SPACE_TASKS] = &tasks_spec,
		[SPACE_NAMES] = &names_spec,
		[SPACE_FRAMES] = &frames_spec,
		[SPACE_STACKS] = &stacks_spec,
		[SPACE_MAPPINGS] = &mappings_spec,
		[SPACE_INTERVAL_NAMES] = &interval_names_spec,
		[SPACE_SYSCALL_TYPES] = &syscall_types_spec,
		[SPACE_THREAD_STATES] = &thread_states_spec,
		[SPACE_STATE_BLOCKS] = &state_blocks_spec,
	};

	return tables[space];
}

static inline bool id_range_contains(struct id_range range, int64_t id)
{
	return id >= range.first && id <= range.last;
}
