/* Reads the rows of a view that may satisfy some of a plan's constraints, with one SELECT. */
#pragma once

#include "sql/view_table/view_plan.h"
#include "store/read/time_index.h"

/* The first result columns. The plan's other columns follow. */
enum source_field {
	FIELD_ID,
	FIELD_TS,
	FIXED_FIELD_COUNT,
};

struct source_request {
	constraint_set constraints;
	sqlite3_value **arguments; /* one for each of the plan's constraints */
	struct time_range times;   /* includes NULL if it starts at NULL_TIMESTAMP */
	bool ordered_by_id;
};

struct source_query {
	const struct source_view *view;
	const struct view_plan *plan;
	int *fields; /* for each column of the view, its result column, or NO_COLUMN if unused */
	int field_count;
	struct time_index *time_index; /* NULL until needed */
	GString *sql;		       /* of `statement` */
	sqlite3_stmt *statement;
	GArray *id_ranges; /* of struct id_range; NULL if the statement runs once for all ids */
	size_t next_range;
	bool running;
};

void source_query_init(struct source_query *query, const struct source_view *view,
		       const struct view_plan *plan);
void source_query_deinit(struct source_query *query);

/* Returns the time index, which only a view whose id_type is not ROW_ID_UNINDEXED may use. */
const struct time_index *source_query_get_time_index(struct source_query *query, GError **error);

bool source_query_start(struct source_query *query, const struct source_request *request,
			GError **error);

/* Steps `statement`. Returns false after the last row, or after setting `error`. */
bool source_query_step(struct source_query *query, GError **error);
