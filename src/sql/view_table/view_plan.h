/*
 * What xBestIndex passes to xFilter. SQLite checks every constraint again, so a scan may return
 * extra rows, but must not omit any.
 */
#pragma once

#include "sql/view_table/source_view.h"

#define MAX_CONSTRAINTS 32

/* A set of a plan's constraints, with one bit for each index. */
typedef uint32_t constraint_set;

enum constraint_role {
	CONSTRAINT_FILTER,   /* only the query on the view can apply it */
	CONSTRAINT_KEY,	     /* an equality, which can be a hash key */
	CONSTRAINT_MIN_TS,   /* ts >= value */
	CONSTRAINT_MAX_TS,   /* ts <= value */
	CONSTRAINT_EXACT_TS, /* ts = value */
	CONSTRAINT_MIN_END,  /* ts + dur >= value */
};

struct view_constraint {
	int column;
	int operation; /* SQLITE_INDEX_CONSTRAINT_* */
	enum constraint_role role;
};

enum view_order {
	ORDER_NONE,
	ORDER_BY_ID,
	ORDER_BY_TIME, /* and by id among equal times */
};

struct view_plan {
	enum view_order order;
	bool descending;
	uint64_t used_columns; /* as sqlite3_index_info.colUsed */
	size_t constraint_count;
	struct view_constraint constraints[MAX_CONSTRAINTS]; /* in the order of xFilter's argv */
};

/* Chooses a plan, and sets the outputs of `info`, except for idxNum. idxStr is NULL without memory.
 */
void view_plan_choose(struct view_plan *plan, const struct source_view *view,
		      sqlite3_index_info *info);

/* Restores a plan from the idxStr that view_plan_choose() set. */
void view_plan_parse(struct view_plan *plan, const struct source_view *view, const char *text);

constraint_set view_plan_select_role(const struct view_plan *plan, enum constraint_role role);

/* Returns the constraints that bound ts or ts + dur. */
constraint_set view_plan_select_time_bounds(const struct view_plan *plan);

/* Returns the SQL operator of a constraint, or NULL if view tables do not support it. */
const char *get_constraint_operator(int operation);

static inline bool constraint_set_contains(constraint_set set, size_t index)
{
	return set >> index & 1;
}

static inline bool view_plan_uses_column(const struct view_plan *plan, int column)
{
	return plan->used_columns >> MIN(column, 63) & 1;
}
