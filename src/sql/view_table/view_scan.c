#include "sql/view_table/view_scan.h"

#include "sql/view_table/join_index.h"
#include "sql/view_table/key_hash.h"

#include <math.h>

/* An IN list causes one run for each of its values, and a short list does not repay an index. */
#define MAX_DIRECT_RUNS 8

/* Reals below this magnitude convert to int64_t. */
#define MAX_CONVERTIBLE_REAL 0x1p63

struct view_scan {
	const struct source_view *view;
	struct view_plan plan;
	constraint_set time_bounds;
	constraint_set equalities;
	struct source_query query;

	uint64_t run_count;
	sqlite3_value *first_arguments[MAX_CONSTRAINTS];
	constraint_set variables; /* whose argument has differed from that of the first run */

	struct join_index *index; /* NULL if the view is queried directly */
	constraint_set keys;	  /* of `index` */
	const struct value *indexed_row;
};

struct view_scan *view_scan_create(const struct source_view *view, const char *plan_text)
{
	struct view_scan *scan = g_new0(struct view_scan, 1);

	scan->view = view;
	view_plan_parse(&scan->plan, view, plan_text);
	scan->time_bounds = view_plan_select_time_bounds(&scan->plan);
	scan->equalities = view_plan_select_role(&scan->plan, CONSTRAINT_KEY);
	source_query_init(&scan->query, view, &scan->plan);
	return scan;
}

void view_scan_destroy(struct view_scan *scan)
{
	g_clear_pointer(&scan->index, join_index_destroy);
	source_query_deinit(&scan->query);
	for (size_t i = 0; i < scan->plan.constraint_count; i++)
		sqlite3_value_free(scan->first_arguments[i]);
	g_free(scan);
}

static bool are_identical(struct value a, struct value b)
{
	if (a.type != b.type)
		return false;
	if (a.type == VALUE_TEXT || a.type == VALUE_BLOB)
		return a.size == b.size && !memcmp(a.data, b.data, a.size);
	/* `integer` also gives the bits of a real. */
	return a.type == VALUE_NULL || a.integer == b.integer;
}

static bool save_first_arguments(struct view_scan *scan, sqlite3_value **arguments, GError **error)
{
	for (size_t i = 0; i < scan->plan.constraint_count; i++) {
		scan->first_arguments[i] = sqlite3_value_dup(arguments[i]);
		if (!scan->first_arguments[i])
			return fail(error, "out of memory");
	}
	return true;
}

/*
 * Once a time bound changes, the others and the integer keys are taken to be variables too. Thus
 * the index is not rebuilt when the outer loop reaches its second thread or CPU.
 */
static constraint_set find_variables(const struct view_scan *scan, sqlite3_value **arguments)
{
	constraint_set variables = scan->variables, integers = 0;

	for (size_t i = 0; i < scan->plan.constraint_count; i++) {
		if (constraint_set_contains(variables, i))
			continue;

		const struct value value = db_convert_value(arguments[i]);

		if (!are_identical(value, db_convert_value(scan->first_arguments[i])))
			variables |= (constraint_set)1 << i;
		if (value.type == VALUE_INTEGER)
			integers |= (constraint_set)1 << i;
	}
	if (variables & scan->time_bounds)
		variables |= scan->time_bounds | (integers & scan->equalities);
	return variables;
}

/* Returns the timestamps that may equal `argument`, or all of them if that is not a number. */
static struct time_range convert_time_argument(const struct view_scan *scan, int column,
					       sqlite3_value *argument)
{
	const struct time_range all_times = { .first = INT64_MIN, .last = INT64_MAX };
	struct value value = db_convert_value(argument);

	if (value.type == VALUE_TEXT && source_view_get_column(scan->view, column)->numeric) {
		sqlite3_value *number = sqlite3_value_dup(argument);

		if (number && sqlite3_value_numeric_type(number) != SQLITE_TEXT)
			value = db_convert_value(number);
		sqlite3_value_free(number);
	}
	if (value.type == VALUE_NULL)
		return (struct time_range){ .first = INT64_MAX, .last = INT64_MIN };
	if (value.type == VALUE_INTEGER)
		return (struct time_range){ .first = value.integer, .last = value.integer };
	if (value.type != VALUE_REAL || fabs(value.real) >= MAX_CONVERTIBLE_REAL)
		return all_times;
	return (struct time_range){ .first = (int64_t)floor(value.real),
				    .last = (int64_t)ceil(value.real) };
}

/* Returns the time conditions of `bounds`. Strict bounds are treated as inclusive. */
static struct segment_search build_search(const struct view_scan *scan, constraint_set bounds,
					  sqlite3_value **arguments)
{
	struct segment_search search = {
		.times = { .first = bounds ? NULL_TIMESTAMP + 1 : NULL_TIMESTAMP,
			   .last = INT64_MAX },
		.min_end = INT64_MIN,
		.descending = scan->plan.descending,
	};

	for (size_t i = 0; i < scan->plan.constraint_count; i++) {
		if (!constraint_set_contains(bounds, i))
			continue;

		const enum constraint_role role = scan->plan.constraints[i].role;
		const struct time_range times =
			convert_time_argument(scan, scan->plan.constraints[i].column, arguments[i]);

		if (role == CONSTRAINT_MIN_TS || role == CONSTRAINT_EXACT_TS)
			search.times.first = MAX(search.times.first, times.first);
		if (role == CONSTRAINT_MAX_TS || role == CONSTRAINT_EXACT_TS)
			search.times.last = MIN(search.times.last, times.last);
		if (role == CONSTRAINT_MIN_END)
			search.min_end = MAX(search.min_end, times.first);
	}
	return search;
}

/* Whether a variable constraint is on the id or is a range, which only SQLite's indexes serve. */
static bool has_variable_lookup(const struct view_scan *scan)
{
	for (size_t i = 0; i < scan->plan.constraint_count; i++) {
		const struct view_constraint *constraint = &scan->plan.constraints[i];

		if (!constraint_set_contains(scan->variables, i))
			continue;
		if (constraint->role == CONSTRAINT_FILTER)
			return true;
		if (constraint->column == scan->view->id_column &&
		    scan->view->id_type != ROW_ID_UNINDEXED)
			return true;
	}
	return false;
}

static bool should_use_index(const struct view_scan *scan)
{
	if (scan->plan.order != ORDER_NONE)
		return scan->plan.order == ORDER_BY_TIME;
	if (scan->variables & scan->time_bounds)
		return true;
	return scan->run_count > MAX_DIRECT_RUNS && !has_variable_lookup(scan);
}

/* Returns a request for the rows that satisfy `constraints`. */
static struct source_request build_request(const struct view_scan *scan, constraint_set constraints,
					   sqlite3_value **arguments)
{
	const constraint_set end_bounds = view_plan_select_role(&scan->plan, CONSTRAINT_MIN_END);

	return (struct source_request){
		.constraints = constraints & (~scan->time_bounds | end_bounds),
		.arguments = arguments,
		.times = build_search(scan, constraints & scan->time_bounds, arguments).times,
		.ordered_by_id = scan->plan.order == ORDER_BY_ID,
	};
}

/* A search without a lower bound on ts would visit every earlier segment, unless it stops early. */
static bool should_partition(const struct view_scan *scan)
{
	if (scan->view->id_type == ROW_ID_UNINDEXED)
		return false;
	if (scan->plan.order == ORDER_BY_TIME)
		return true;
	return scan->variables & (view_plan_select_role(&scan->plan, CONSTRAINT_MIN_TS) |
				  view_plan_select_role(&scan->plan, CONSTRAINT_EXACT_TS));
}

static bool create_index(struct view_scan *scan, GError **error)
{
	const struct source_request filter =
		build_request(scan, ~scan->variables, scan->first_arguments);

	scan->keys = scan->variables & scan->equalities;
	scan->index =
		join_index_create(&scan->query, &filter, scan->keys, should_partition(scan), error);
	return scan->index;
}

static void start_search(struct view_scan *scan, sqlite3_value **arguments)
{
	struct segment_search search = build_search(scan, scan->time_bounds, arguments);

	for (size_t i = 0; i < scan->plan.constraint_count; i++) {
		if (!constraint_set_contains(scan->keys, i))
			continue;

		const struct value key = db_convert_value(arguments[i]);

		search.key_hash = key_hash_add(search.key_hash, key);
		if (key.type == VALUE_NULL)
			search.times = (struct time_range){ .first = INT64_MAX, .last = INT64_MIN };
	}
	join_index_start(scan->index, &search);
}

bool view_scan_start(struct view_scan *scan, sqlite3_value **arguments, GError **error)
{
	scan->run_count++;
	if (scan->run_count == 1 && !save_first_arguments(scan, arguments, error))
		return false;

	const constraint_set variables = find_variables(scan, arguments);

	/* The index was filtered by the constraints that appeared to be constant. */
	if (variables != scan->variables)
		g_clear_pointer(&scan->index, join_index_destroy);
	scan->variables = variables;
	if (!scan->index && !should_use_index(scan)) {
		const struct source_request request = build_request(scan, UINT32_MAX, arguments);

		return source_query_start(&scan->query, &request, error);
	}
	if (!scan->index && !create_index(scan, error))
		return false;
	start_search(scan, arguments);
	return true;
}

bool view_scan_step(struct view_scan *scan, GError **error)
{
	if (!scan->index)
		return source_query_step(&scan->query, error);
	scan->indexed_row = join_index_step(scan->index, error);
	return scan->indexed_row;
}

struct value view_scan_get_value(const struct view_scan *scan, int column)
{
	const int field = column == NO_COLUMN ? NO_COLUMN : scan->query.fields[column];

	if (field == NO_COLUMN)
		return value_null();
	return scan->index ? scan->indexed_row[field] : db_get_value(scan->query.statement, field);
}
