#include "sql/view_table/source_query.h"

#include <inttypes.h>

/* For fewer ids than this, compiling the query costs more than running it. */
#define SMALL_QUERY_ID_COUNT 8192

enum query_parameter {
	PARAMETER_FIRST_ID = 1,
	PARAMETER_LAST_ID,
	PARAMETER_FIRST_TS,
	PARAMETER_LAST_TS,
	PARAMETER_FIRST_CONSTRAINT,
};

void source_query_init(struct source_query *query, const struct source_view *view,
		       const struct view_plan *plan)
{
	*query = (struct source_query){
		.view = view,
		.plan = plan,
		.fields = g_new(int, view->columns->len),
		.field_count = FIXED_FIELD_COUNT,
		.sql = g_string_new(NULL),
	};
	for (int i = 0; i < (int)view->columns->len; i++) {
		if (i == view->id_column)
			query->fields[i] = FIELD_ID;
		else if (i == view->ts_column)
			query->fields[i] = FIELD_TS;
		else if (view_plan_uses_column(plan, i) || i == view->identity_column)
			query->fields[i] = query->field_count++;
		else
			query->fields[i] = NO_COLUMN;
	}
}

void source_query_deinit(struct source_query *query)
{
	sqlite3_finalize(query->statement);
	g_clear_pointer(&query->id_ranges, g_array_unref);
	g_clear_pointer(&query->time_index, time_index_destroy);
	g_string_free(query->sql, true);
	g_free(query->fields);
}

const struct time_index *source_query_get_time_index(struct source_query *query, GError **error)
{
	if (!query->time_index)
		query->time_index = time_index_load(query->view->db,
						    query->view->id_type == ROW_ID_RECORD, error);
	return query->time_index;
}

static const char *get_expression(const struct source_view *view, int column)
{
	return column == NO_COLUMN ? "NULL" : source_view_get_column(view, column)->expression;
}

static void append_select(GString *sql, const struct source_query *query)
{
	const struct source_view *view = query->view;

	g_string_append_printf(sql, "SELECT %s, %s", get_expression(view, view->id_column),
			       get_expression(view, view->ts_column));
	for (int i = 0; i < (int)view->columns->len; i++) {
		if (query->fields[i] >= FIXED_FIELD_COUNT)
			g_string_append_printf(sql, ", %s", get_expression(view, i));
	}
	g_string_append(sql, " FROM main.");
	sql_append_name(sql, view->name);
}

/*
 * A parameter has no affinity, but the operand that it came from may have. If the column is not
 * numeric, a numeric operand converts its text, so there the condition must keep all text.
 */
static void append_condition(GString *sql, const struct source_view *view,
			     const struct view_constraint *constraint, sqlite3_value *argument,
			     size_t parameter)
{
	const struct source_column *column = source_view_get_column(view, constraint->column);
	const char *operator_text = get_constraint_operator(constraint->operation);
	const bool is_text = sqlite3_value_type(argument) == SQLITE_TEXT;

	if (constraint->operation == SQLITE_INDEX_CONSTRAINT_ISNULL)
		g_string_append_printf(sql, " AND %s IS NULL", column->expression);
	else if (column->numeric ||
		 (is_text && constraint->operation == SQLITE_INDEX_CONSTRAINT_EQ))
		g_string_append_printf(sql, " AND %s %s ?%zu", column->expression, operator_text,
				       parameter);
	else if (!is_text)
		g_string_append_printf(sql, " AND (%s %s ?%zu OR typeof(%s) = 'text')",
				       column->expression, operator_text, parameter,
				       column->expression);
}

static bool restricts_time(const struct source_request *request)
{
	return request->times.first != NULL_TIMESTAMP || request->times.last != INT64_MAX;
}

static void append_time_conditions(GString *sql, const struct source_query *query)
{
	const struct source_view *view = query->view;

	if (query->id_ranges)
		g_string_append_printf(sql, " AND %s BETWEEN ?%d AND ?%d",
				       get_expression(view, view->id_column), PARAMETER_FIRST_ID,
				       PARAMETER_LAST_ID);
	g_string_append_printf(sql, " AND coalesce(%s, %" PRId64 ") BETWEEN ?%d AND ?%d",
			       get_expression(view, view->ts_column), NULL_TIMESTAMP,
			       PARAMETER_FIRST_TS, PARAMETER_LAST_TS);
}

static bool is_small_query(const struct source_query *query)
{
	uint64_t id_count = 0;

	for (size_t i = 0; query->id_ranges && i < query->id_ranges->len; i++) {
		const struct id_range ids = g_array_index(query->id_ranges, struct id_range, i);

		id_count += (uint64_t)ids.last - (uint64_t)ids.first + 1;
	}
	return query->id_ranges && id_count < SMALL_QUERY_ID_COUNT;
}

static GString *format_query(const struct source_query *query, const struct source_request *request)
{
	const struct view_plan *plan = query->plan;
	GString *sql = g_string_new(NULL);

	append_select(sql, query);
	g_string_append(sql, " WHERE 1");
	if (restricts_time(request))
		append_time_conditions(sql, query);
	for (size_t i = 0; i < plan->constraint_count; i++) {
		if (constraint_set_contains(request->constraints, i))
			append_condition(sql, query->view, &plan->constraints[i],
					 request->arguments[i], PARAMETER_FIRST_CONSTRAINT + i);
	}
	if (request->ordered_by_id)
		g_string_append(sql, plan->descending ? " ORDER BY 1 DESC" : " ORDER BY 1");
	/* This keeps SQLite from copying the result columns into each term of the view's union. */
	else if (is_small_query(query))
		g_string_append(sql, " ORDER BY NULL");
	return sql;
}

static bool prepare_statement(struct source_query *query, const struct source_request *request,
			      GError **error)
{
	g_autoptr(GString) sql = format_query(query, request);

	if (query->statement && g_string_equal(sql, query->sql)) {
		sqlite3_reset(query->statement);
		return true;
	}
	sqlite3_finalize(query->statement);
	g_string_assign(query->sql, sql->str);
	query->statement = db_prepare(query->view->db, sql->str, DB_NO_VALUES, error);
	return query->statement;
}

static bool bind_request(const struct source_query *query, const struct source_request *request,
			 GError **error)
{
	const int parameter_count = sqlite3_bind_parameter_count(query->statement);

	if (restricts_time(request)) {
		sqlite3_bind_int64(query->statement, PARAMETER_FIRST_TS, request->times.first);
		sqlite3_bind_int64(query->statement, PARAMETER_LAST_TS, request->times.last);
	}
	for (int i = 0; PARAMETER_FIRST_CONSTRAINT + i <= parameter_count; i++) {
		if (sqlite3_bind_value(query->statement, PARAMETER_FIRST_CONSTRAINT + i,
				       request->arguments[i]))
			return db_fail(query->view->db, error);
	}
	return true;
}

bool source_query_start(struct source_query *query, const struct source_request *request,
			GError **error)
{
	g_clear_pointer(&query->id_ranges, g_array_unref);
	query->next_range = 0;
	query->running = false;
	if (restricts_time(request) && query->view->id_type != ROW_ID_UNINDEXED) {
		const struct time_index *time_index = source_query_get_time_index(query, error);

		if (!time_index)
			return false;
		query->id_ranges = time_index_find_ids(time_index, request->times);
	}
	if (!prepare_statement(query, request, error))
		return false;
	query->running = !query->id_ranges;
	return bind_request(query, request, error);
}

static bool start_next_range(struct source_query *query)
{
	if (!query->id_ranges || query->next_range == query->id_ranges->len)
		return false;

	const struct id_range ids =
		g_array_index(query->id_ranges, struct id_range, query->next_range++);

	sqlite3_bind_int64(query->statement, PARAMETER_FIRST_ID, ids.first);
	sqlite3_bind_int64(query->statement, PARAMETER_LAST_ID, ids.last);
	return true;
}

bool source_query_step(struct source_query *query, GError **error)
{
	for (;;) {
		if (!query->running)
			query->running = start_next_range(query);
		if (!query->running)
			return false;
		if (db_step(query->statement))
			return true;
		query->running = false;
		if (!db_finish(query->statement, error))
			return false;
	}
}
