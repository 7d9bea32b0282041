/* Reads what the fault tracker stored for a trace's error codes and individual faults. */
#pragma once

#include "base/idmap.h"
#include "store/read/fault_types.h"

struct fault_result {
	enum fault_outcome outcome;
	bool has_dur;
	int64_t dur;
};

struct stored_faults {
	/* Private. */
	struct idmap access_by_code;
	sqlite3_stmt *rows; /* of _faults */
	bool has_row;
};

/* stored_faults_deinit() is safe after a failure and on a zeroed struct. */
bool stored_faults_init(struct stored_faults *faults, const struct trace *trace, GError **error);
void stored_faults_deinit(struct stored_faults *faults);

/* `id` is that of an event of `type`, and must not decrease between calls. */
struct fault_result stored_faults_read_result(struct stored_faults *faults,
					      const struct fault_type *type, int64_t id);

/* Reports any error that occurred in stored_faults_read_result(). */
bool stored_faults_finish(struct stored_faults *faults, GError **error);

/* Returns the comma-separated ids of the frames in handle_mm_fault. The caller frees them. */
char *trace_list_fault_handler_frames(const struct trace *trace, GError **error);

static inline enum fault_access stored_faults_get_access(const struct stored_faults *faults,
							 const struct fault_type *type,
							 int64_t error_code)
{
	return idmap_get(&faults->access_by_code, (uint64_t)(error_code & type->code_mask));
}
