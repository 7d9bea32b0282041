#include "sql/view_table/view_plan.h"

/*
 * The estimates only rank join orders. They exceed SQLite's default for a table, so that a view is
 * the inner loop if the join bounds its time on both sides, and is otherwise read once.
 */
#define SCAN_COST 1e8
#define WINDOW_COST 100.0
#define WINDOW_ROWS 1000

/*
 * LIKE, GLOB, != and IS NOT NULL are omitted, because SQLite 3.40 offers them to the left table of
 * a LEFT JOIN even if they are in its ON clause.
 */
const char *get_constraint_operator(int operation)
{
	switch (operation) {
	case SQLITE_INDEX_CONSTRAINT_EQ:
		return "=";
	case SQLITE_INDEX_CONSTRAINT_GT:
		return ">";
	case SQLITE_INDEX_CONSTRAINT_GE:
		return ">=";
	case SQLITE_INDEX_CONSTRAINT_LT:
		return "<";
	case SQLITE_INDEX_CONSTRAINT_LE:
		return "<=";
	case SQLITE_INDEX_CONSTRAINT_ISNULL:
		return "IS";
	default:
		return NULL;
	}
}

static bool is_lower_bound(int operation)
{
	return operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE;
}

static bool is_upper_bound(int operation)
{
	return operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE;
}

static enum constraint_role classify_constraint(const struct source_view *view, int column,
						int operation)
{
	const bool is_equality = operation == SQLITE_INDEX_CONSTRAINT_EQ;

	if (column == view->end_column && is_lower_bound(operation))
		return CONSTRAINT_MIN_END;
	if (column != view->ts_column)
		return is_equality ? CONSTRAINT_KEY : CONSTRAINT_FILTER;
	if (is_lower_bound(operation))
		return CONSTRAINT_MIN_TS;
	if (is_upper_bound(operation))
		return CONSTRAINT_MAX_TS;
	return is_equality ? CONSTRAINT_EXACT_TS : CONSTRAINT_FILTER;
}

static void add_constraint(struct view_plan *plan, const struct source_view *view, int column,
			   int operation)
{
	plan->constraints[plan->constraint_count++] = (struct view_constraint){
		.column = column,
		.operation = operation,
		.role = classify_constraint(view, column, operation),
	};
}

static void choose_constraints(struct view_plan *plan, const struct source_view *view,
			       sqlite3_index_info *info)
{
	for (int i = 0; i < info->nConstraint && plan->constraint_count < MAX_CONSTRAINTS; i++) {
		const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];

		if (!constraint->usable || !get_constraint_operator(constraint->op) ||
		    constraint->iColumn < 0)
			continue;
		if (g_ascii_strcasecmp(sqlite3_vtab_collation(info, i), "BINARY"))
			continue;
		add_constraint(plan, view, constraint->iColumn, constraint->op);
		info->aConstraintUsage[i].argvIndex = (int)plan->constraint_count;
	}
}

constraint_set view_plan_select_role(const struct view_plan *plan, enum constraint_role role)
{
	constraint_set set = 0;

	for (size_t i = 0; i < plan->constraint_count; i++)
		set |= (constraint_set)(plan->constraints[i].role == role) << i;
	return set;
}

constraint_set view_plan_select_time_bounds(const struct view_plan *plan)
{
	return view_plan_select_role(plan, CONSTRAINT_MIN_TS) |
	       view_plan_select_role(plan, CONSTRAINT_MAX_TS) |
	       view_plan_select_role(plan, CONSTRAINT_EXACT_TS) |
	       view_plan_select_role(plan, CONSTRAINT_MIN_END);
}

static bool requests_time_order(const struct source_view *view, const sqlite3_index_info *info)
{
	const struct sqlite3_index_orderby *terms = info->aOrderBy;

	if (terms[0].iColumn != view->ts_column)
		return false;
	return info->nOrderBy == 1 || (info->nOrderBy == 2 && terms[1].iColumn == view->id_column &&
				       terms[1].desc == terms[0].desc);
}

/* Without the time index, ordering by time reads the whole view, which only repeated lookups repay.
 */
static enum view_order choose_order(const struct view_plan *plan, const struct source_view *view,
				    const sqlite3_index_info *info)
{
	const bool has_time_bound = view_plan_select_time_bounds(plan);

	if (!info->nOrderBy || info->aOrderBy[0].iColumn < 0 || view->id_column == NO_COLUMN)
		return ORDER_NONE;
	if (info->aOrderBy[0].iColumn == view->id_column && !has_time_bound)
		return ORDER_BY_ID;
	if (requests_time_order(view, info) &&
	    (view->id_type != ROW_ID_UNINDEXED || has_time_bound))
		return ORDER_BY_TIME;
	return ORDER_NONE;
}

static bool has_time_window(const struct view_plan *plan)
{
	const constraint_set lower_bounds = view_plan_select_role(plan, CONSTRAINT_MIN_TS) |
					    view_plan_select_role(plan, CONSTRAINT_MIN_END);

	return view_plan_select_role(plan, CONSTRAINT_EXACT_TS) ||
	       (lower_bounds && view_plan_select_role(plan, CONSTRAINT_MAX_TS));
}

static bool has_id_window(const struct view_plan *plan, const struct source_view *view)
{
	bool has_lower_bound = false, has_upper_bound = false;

	for (size_t i = 0; i < plan->constraint_count; i++) {
		const struct view_constraint *constraint = &plan->constraints[i];

		if (constraint->column != view->id_column)
			continue;
		if (constraint->role == CONSTRAINT_KEY)
			return true;
		has_lower_bound |= is_lower_bound(constraint->operation);
		has_upper_bound |= is_upper_bound(constraint->operation);
	}
	return has_lower_bound && has_upper_bound;
}

static void estimate_cost(const struct view_plan *plan, const struct source_view *view,
			  sqlite3_index_info *info)
{
	const double selectivity = 1.0 / (double)(plan->constraint_count + 1);

	if (has_time_window(plan) || has_id_window(plan, view)) {
		info->estimatedCost = WINDOW_COST * selectivity;
		info->estimatedRows = WINDOW_ROWS;
		return;
	}
	/* Over half of a scan, so that SQLite does not run one scan for each term of an OR. */
	info->estimatedCost = SCAN_COST * (0.6 + 0.4 * selectivity);
	info->estimatedRows = (sqlite3_int64)(SCAN_COST * selectivity);
}

static char *format_plan(const struct view_plan *plan)
{
	sqlite3_str *text = sqlite3_str_new(NULL);

	sqlite3_str_appendf(text, "%d %d %llu", plan->order, plan->descending,
			    (unsigned long long)plan->used_columns);
	for (size_t i = 0; i < plan->constraint_count; i++)
		sqlite3_str_appendf(text, " %d %d", plan->constraints[i].column,
				    plan->constraints[i].operation);
	return sqlite3_str_finish(text);
}

void view_plan_choose(struct view_plan *plan, const struct source_view *view,
		      sqlite3_index_info *info)
{
	*plan = (struct view_plan){ .used_columns = info->colUsed };
	choose_constraints(plan, view, info);
	plan->order = choose_order(plan, view, info);
	plan->descending = plan->order != ORDER_NONE && info->aOrderBy[0].desc;
	estimate_cost(plan, view, info);
	info->orderByConsumed = plan->order != ORDER_NONE;
	info->idxStr = format_plan(plan);
	info->needToFreeIdxStr = true;
}

static uint64_t parse_number(const char **position)
{
	return g_ascii_strtoull(*position, (char **)position, 10);
}

void view_plan_parse(struct view_plan *plan, const struct source_view *view, const char *text)
{
	*plan = (struct view_plan){ .order = (enum view_order)parse_number(&text) };
	plan->descending = parse_number(&text);
	plan->used_columns = parse_number(&text);
	while (*text) {
		const int column = (int)parse_number(&text);

		add_constraint(plan, view, column, (int)parse_number(&text));
	}
}
