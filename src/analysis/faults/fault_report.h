/* Writes the faults of one trace as rows: grouped by keys, or individually. */
#pragma once

#include "analysis/faults/fault_groups.h"
#include "analysis/stack_texts.h"

enum fault_order {
	FAULTS_BY_COUNT,
	FAULTS_BY_TIME,
};

/* All are weights, which for a sampled recording are estimates. */
struct fault_totals {
	uint64_t faults;
	uint64_t kernel_mode;
	uint64_t major;
	uint64_t with_outcome;
	uint64_t with_duration;
	uint64_t with_key[FAULT_KEY_COUNT]; /* faults for which each requested key is known */
};

struct fault_report {
	struct fault_keys keys;
	struct fault_totals totals;

	/* Private. */
	struct fault_groups *groups;
	struct stack_texts stacks;
	enum column_unit duration_unit;
};

/* Reads all faults of `reader`, which must outlive `report`. */
bool fault_report_init(struct fault_report *report, const struct trace *trace,
		       struct fault_reader *reader, const struct fault_keys *keys, GError **error);

/* Safe after a failure and on a zeroed struct. */
void fault_report_deinit(struct fault_report *report);

/*
 * Writes the `limit` largest groups, with the columns faults, percent, major and the keys.
 * FAULTS_BY_TIME adds time and untimed before the keys.
 */
bool fault_report_write_rows(struct fault_report *report, enum fault_order order, uint64_t limit,
			     struct row_sink *sink, GError **error);

/* The columns of a fault listing. */
#define FAULT_COLUMNS 13
void fault_get_columns(const struct trace *trace, struct column columns[FAULT_COLUMNS]);
void fault_get_values(const struct fault *fault, struct value values[FAULT_COLUMNS]);

/* Writes the first `limit` faults of `reader`, with those columns and `dur`. */
bool fault_write_list_rows(const struct trace *trace, struct fault_reader *reader, uint64_t limit,
			   struct row_sink *sink, GError **error);

/* Appends how faults were recorded, such as "perf: page-faults, 1 in 10, without addresses". */
void fault_method_append(GString *text, const struct trace *trace,
			 const struct fault_method *method);
