/* The columns of the tables of scheduler states. See table_spec.h and schema.sql. */
#pragma once

#include "store/schema/table_spec.h"

/* clang-format off */
#define STATE_TABLE_COLUMNS(X) \
	X(COL_STATE_ID, "id") \
	X(COL_STATE_TS, "ts") \
	X(COL_STATE_DUR, "dur") \
	X(COL_STATE_CTX, "ctx") \
	X(COL_STATE_SWITCH_ID, "switch_id") \
	X(COL_STATE_STACK, "stack") \
	X(COL_STATE_SWITCH_STATE, "switch_state") \
	X(COL_STATE_PRIORITY, "priority") \
	X(COL_STATE_WAKER, "waker") \
	X(COL_STATE_WAKER_CPU, "waker_cpu") \
	X(COL_STATE_FOREIGN_COMM, "foreign_comm")
DEFINE_TABLE(thread_states_spec, "_thread_states", STATE_TABLE_COLUMNS);

#define STATE_BLOCK_TABLE_COLUMNS(X) \
	X(COL_STATE_BLOCK_ID, "id") \
	X(COL_STATE_BLOCK_FIRST, "first") \
	X(COL_STATE_BLOCK_LAST, "last") \
	X(COL_STATE_BLOCK_MIN_TS, "min_ts") \
	X(COL_STATE_BLOCK_MAX_TS, "max_ts")
DEFINE_TABLE(state_blocks_spec, "_thread_state_blocks", STATE_BLOCK_TABLE_COLUMNS);
/* clang-format on */
