/* Builds the table rows of one event type. */
#pragma once

#include "import/field_decoder.h"

#define AT_STACK COMMON_COLUMNS

/* A column index is 0 if the event type lacks that column. */
struct event_rows {
	struct event_type_stats *count;
	struct field_plan fields;
	struct {
		enum event_value value;
		unsigned int column;
	} values[EVENT_VALUE_COUNT];
	size_t value_count;
	unsigned int frame_column, branches_column, site_column, region_column, cgroup_path_column;
	unsigned int first_field_column;
	enum fault_source fault;
	const struct field *fault_ip, *fault_address;
	const char *last_region;
	int64_t last_region_id;
};

/* Sets stats->table. stats->type must already be set. */
void event_rows_init(struct event_rows *rows, struct importer *importer,
		     struct event_type_stats *stats);
void event_rows_deinit(struct event_rows *rows);

/* Adds the event's row, and sets every column except the stack. */
struct row event_rows_add(struct event_rows *rows, struct field_decoder *decoder,
			  const struct event_context *event_context);

/* Hashes the decoded fields of `row`, since the raw bytes contain uninitialized padding. */
uint64_t event_rows_hash_fields(const struct event_rows *rows, struct bulk *bulk, struct row row);
