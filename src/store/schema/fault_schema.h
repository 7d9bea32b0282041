/* The tables that the fault tracker writes. The enums are stored, so their values are fixed. */
#pragma once

#include "store/schema/layout.h"
#include "store/schema/table_spec.h"

enum fault_mode {
	FAULT_MODE_USER = 1,
	FAULT_MODE_KERNEL = 2,
	FAULT_MODE_ALL = FAULT_MODE_USER | FAULT_MODE_KERNEL,
};

enum fault_outcome {
	OUTCOME_UNKNOWN,
	OUTCOME_MINOR,
	OUTCOME_MAJOR,
	OUTCOME_FAILED, /* minor and major faults were both recorded, and it is neither */
};

enum fault_access {
	ACCESS_UNKNOWN, /* perf's software events have no error code */
	ACCESS_READ,
	ACCESS_WRITE,
	ACCESS_EXEC,
};

/* The values of faults.access, indexed by enum fault_access. */
static const char *const fault_access_names[] = { NULL, "read", "write", "exec" };

/* Names of a _rows_N table's columns. A tracepoint's own `ip` and `frame` are the tracer's. */
struct fault_columns {
	const char *address;
	const char *ip;
	const char *frame;
};

static inline bool layout_is_fault_tracepoint(const struct layout *layout)
{
	return layout->fault == FAULT_USER || layout->fault == FAULT_KERNEL;
}

static inline bool layout_is_fault_completion(const struct layout *layout)
{
	return layout->fault == FAULT_MINOR || layout->fault == FAULT_MAJOR;
}

static inline struct fault_columns fault_columns_from_layout(const struct layout *layout)
{
	if (layout_is_fault_tracepoint(layout))
		return (struct fault_columns){ .address = "f_address",
					       .ip = "f_ip",
					       .frame = "site" };
	return (struct fault_columns){ .address = "address", .ip = "ip", .frame = "frame" };
}

static inline enum fault_outcome fault_outcome_from_stored(int64_t value)
{
	return value >= 0 && value <= OUTCOME_FAILED ? (enum fault_outcome)value : OUTCOME_UNKNOWN;
}

/* clang-format off */
#define FAULT_TYPE_TABLE_COLUMNS(X) \
	X(COL_FAULT_TYPE_TABLE_ID, "table_id") \
	X(COL_FAULT_TYPE_LAST_ID, "last_id") \
	X(COL_FAULT_TYPE_TRACE_ID, "trace_id") \
	X(COL_FAULT_TYPE_RANK, "rank") \
	X(COL_FAULT_TYPE_RECORDED_MODES, "recorded_modes") \
	X(COL_FAULT_TYPE_COUNTED_MODES, "counted_modes") \
	X(COL_FAULT_TYPE_OUTCOME, "outcome") \
	X(COL_FAULT_TYPE_ONLY_COUNTS, "only_counts") \
	X(COL_FAULT_TYPE_KERNEL_FLOOR, "kernel_floor") \
	X(COL_FAULT_TYPE_CODE_MASK, "code_mask")
DEFINE_TABLE(fault_types_spec, "_fault_types", FAULT_TYPE_TABLE_COLUMNS);

#define FAULT_CODE_TABLE_COLUMNS(X) \
	X(COL_FAULT_CODE_TRACE_ID, "trace_id") \
	X(COL_FAULT_CODE_CODE, "code") \
	X(COL_FAULT_CODE_ACCESS, "access") \
	X(COL_FAULT_CODE_PRESENT, "present")
DEFINE_TABLE(fault_codes_spec, "_fault_codes", FAULT_CODE_TABLE_COLUMNS);

#define FAULT_TABLE_COLUMNS(X) \
	X(COL_FAULT_ID, "id") \
	X(COL_FAULT_OUTCOME, "outcome") \
	X(COL_FAULT_DUR, "dur")
DEFINE_TABLE(faults_spec, "_faults", FAULT_TABLE_COLUMNS);
/* clang-format on */
