/* Writes a fault diff as rows. `causes` has a bit for each selected enum fault_cause. */
#pragma once

#include "analysis/diff/faults/fault_diff.h"
#include "analysis/faults/fault_report.h"

/* Writes the columns cause, a, b and explanation. */
bool fault_diff_write_cause_rows(const struct fault_diff *diff, struct row_sink *sink,
				 GError **error);

/* Writes the keys, a, b, delta and, for the keys dso and region, inferred; largest change first. */
bool fault_diff_write_key_rows(const struct fault_diff *diff, const struct fault_keys *keys,
			       uint32_t causes, uint64_t limit, struct row_sink *sink,
			       GError **error);

/* Writes a row per fault, sorted by cause, side and time. Matched faults come last. */
bool fault_diff_write_list_rows(const struct fault_diff *diff, uint32_t causes, uint64_t limit,
				struct row_sink *sink, GError **error);

/* The columns of fault_diff_write_list_rows(). `diff` may be NULL. */
#define DIFF_FAULT_COLUMNS (FAULT_COLUMNS + 4)
void diff_fault_get_columns(const struct fault_diff *diff,
			    struct column columns[DIFF_FAULT_COLUMNS]);
void diff_fault_get_values(const struct fault_diff *diff, int side, size_t index,
			   struct value values[DIFF_FAULT_COLUMNS]);
