/* Converts the columns of a tracepoint's row back into field values. */
#pragma once

#include "formats/tracepoint/expression.h"
#include "store/read/scan.h"
#include "store/read/stack_table.h"

/* Converts a layout index to a scan index, for a scan of all columns except the common ones. */
#define SCANNED(position) ((int)(position)-COMMON_COLUMNS)

struct stored_record {
	struct event_format *format;
	struct field_value *values;
	struct field_source {
		int column, name_column; /* scan indexes (see SCANNED); negative if absent */
		GByteArray *bytes;	 /* buffer for an array field's value */
	} * sources;
	bool big_endian;
};

/*
 * Returns false if `type` has no format, or one that does not match its table. Call
 * stored_record_deinit() in either case.
 */
bool stored_record_init(struct stored_record *record, const struct trace *trace,
			const struct stored_type *type);
void stored_record_deinit(struct stored_record *record);

/* Fills `record->values`, which are valid as long as `row` is. */
void stored_record_read(struct stored_record *record, const struct scan_row *row,
			struct stack_table *names);
