/*
 * A UNION ALL of the tables of faults, filtered and annotated by what the fault tracker stored. The
 * tracker's rows are read by subqueries, not joins, so a condition on `id` is a rowid range.
 */
#include "store/views/fault_view.h"

#include "store/schema/fault_schema.h"
#include "store/schema/row_context.h"

#include <inttypes.h>

/* Evaluates `expression` on `t`, the row of _fault_types for the event `r`. */
#define LOOKUP_TYPE(expression, table_id)                                                          \
	"(SELECT " expression " FROM _fault_types t WHERE t.table_id = " table_id                  \
	" AND t.last_id >= r.id ORDER BY t.last_id LIMIT 1)"

#define LOOKUP_CODE(column)                                                                        \
	LOOKUP_TYPE("(SELECT " column " FROM _fault_codes c "                                      \
		    "WHERE c.trace_id = t.trace_id AND c.code = %s & t.code_mask)",                \
		    "r.table_id")

#define LOOKUP_CONTEXT(frame) "(SELECT context FROM _frames WHERE id = " frame ")"

/* The comparison is unsigned. Without a floor, perf's software events have only user addresses. */
#define LOOKUP_ADDRESS_SPACE                                                                       \
	LOOKUP_TYPE("CASE WHEN %s IS NULL THEN NULL "                                              \
		    "WHEN kernel_floor IS NULL THEN iif(r.system IS NULL, 'user', NULL) "          \
		    "WHEN %s < 0 OR kernel_floor > 0 AND %s >= kernel_floor THEN 'kernel' "        \
		    "ELSE 'user' END",                                                             \
		    "r.table_id")

/* 0 is OUTCOME_UNKNOWN, and 2 is OUTCOME_MAJOR. */
#define LOOKUP_MAJOR                                                                               \
	"CAST(nullif(coalesce((SELECT outcome FROM _faults WHERE id = %s), " LOOKUP_TYPE(          \
		"outcome", "r.table_id") "), 0) = 2 AS INTEGER)"

static const struct view_column columns[] = {
	{ "id" },
	{ "trace", "ctx", CTX_TASK("trace") },
	{ "ts" },
	{ "cpu", "ctx", CTX_CPU, .indexable_lookup = true },
	{ "pid", "ctx", CTX_TASK("pid") },
	{ "tid" },
	{ "comm", "ctx", CTX_TASK("comm") },
	{ "system" },
	{ "event" },
	{ "period" },
	{ "stack_id", "stack" },
	{ "mode", "frame", "coalesce(r.mode, " LOOKUP_CONTEXT("%s") ")" },
	{ "address" },
	{ "address_space", "address", LOOKUP_ADDRESS_SPACE },
	{ "region", "region", LOOKUP_NAME },
	{ "access", "error_code", LOOKUP_CODE("access") },
	{ "major", "id", LOOKUP_MAJOR },
	{ "ip" },
	{ "symbol", "frame", LOOKUP_FRAME_NAME("symbol") },
	{ "dso", "frame", LOOKUP_FRAME_NAME("dso") },
	{ "error_code" },
	{ "present", "error_code", LOOKUP_CODE("present") },
	{ "buffer", "ctx", CTX_BUFFER },
	{ "dur", "id", "(SELECT dur FROM _faults WHERE id = %s)" },
};

static const char *const event_sources[] = { "id",    "ts",	"tid",	      "ctx",
					     "stack", "period", "error_code", NULL };

/* NULL in a group read, whose rows have the location of the leader's sample. */
static const char *const location_sources[] = { "address", "ip", "frame", "region", NULL };

static const char *get_table_column(const struct layout *layout, const char *source)
{
	const struct fault_columns names = fault_columns_from_layout(layout);

	if (!strcmp(source, "address"))
		return names.address;
	if (!strcmp(source, "ip"))
		return names.ip;
	if (!strcmp(source, "frame"))
		return names.frame;
	return strcmp(source, "error_code") ? source : "f_error_code";
}

/* A NULL `layout` has no columns. The terms must agree on affinity for SQLite to flatten them. */
static void append_sources(GString *sql, const struct layout *layout, const char *const *sources)
{
	for (; *sources; sources++) {
		const char *column = layout ? get_table_column(layout, *sources) : NULL;

		if (column && layout_find(layout, column))
			g_string_append_printf(sql, ", r.%s AS %s", column, *sources);
		else
			g_string_append_printf(sql, ", CAST(NULL AS INTEGER) AS %s", *sources);
	}
}

static void append_constant(GString *sql, const char *text, const char *name)
{
	g_string_append(sql, ", ");
	sql_append_literal(sql, text);
	g_string_append_printf(sql, " AS %s", name);
}

static GString *format_select_list(const struct layout *layout, bool only_counts)
{
	const bool has_mode = layout_is_fault_tracepoint(layout);
	GString *sql = g_string_new(NULL);

	g_string_append_printf(sql, "SELECT %" PRId64 " AS table_id", layout->id);
	append_constant(sql, layout->system, "system");
	append_constant(sql, layout->event, "event");
	append_constant(sql, has_mode ? fault_source_get_name(layout->fault) : NULL, "mode");
	append_sources(sql, layout, event_sources);
	append_sources(sql, only_counts ? NULL : layout, location_sources);
	return sql;
}

/*
 * The first two subqueries run once. They skip a table that counts in no trace, and the lookup for
 * each row if the table counts whole in every trace. 1 and 2 are the values of enum fault_mode.
 */
static void append_row_condition(GString *sql, const struct layout *layout, bool only_counts)
{
	const bool has_frame = !layout_is_fault_tracepoint(layout) && layout_find(layout, "frame");
	const char *mode_mask = has_frame ? "iif(" LOOKUP_CONTEXT("r.frame") " IS 'kernel', 2, 1)"
					  : "recorded_modes";
	g_autofree char *counted_modes =
		g_strdup_printf("iif(only_counts = %d, counted_modes, 0)", only_counts);

	g_string_append_printf(sql,
			       " WHERE (SELECT max(%s) FROM _fault_types WHERE table_id = %" PRId64
			       ") AND likelihood(r.ctx >= 0, 1.0)",
			       counted_modes, layout->id);
	g_string_append_printf(sql,
			       " AND CASE WHEN (SELECT min(%s = recorded_modes) FROM _fault_types "
			       "WHERE table_id = %" PRId64 ") THEN 1",
			       counted_modes, layout->id);
	g_string_append_printf(sql, " ELSE " LOOKUP_TYPE("%s & %s", "%" PRId64) " END",
			       counted_modes, mode_mask, layout->id);
}

static char *format_union_term(const struct layout *layout, bool only_counts)
{
	GString *sql = format_select_list(layout, only_counts);

	g_string_append_printf(sql, " FROM %s r", layout->table);
	append_row_condition(sql, layout, only_counts);
	return g_string_free(sql, FALSE);
}

static char *format_empty_term(void)
{
	GString *sql = g_string_new(
		"SELECT NULL AS table_id, NULL AS system, NULL AS event, NULL AS mode");

	append_sources(sql, NULL, event_sources);
	append_sources(sql, NULL, location_sources);
	g_string_append(sql, " WHERE 0");
	return g_string_free(sql, FALSE);
}

/* Group reads have a term of their own, so that the other term's columns can use an index. */
static GPtrArray *format_union_terms(const GPtrArray *layouts)
{
	GPtrArray *terms = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < layouts->len; i++) {
		const struct layout *layout = layouts->pdata[i];

		g_ptr_array_add(terms, format_union_term(layout, false));
		if (layout->sampled)
			g_ptr_array_add(terms, format_union_term(layout, true));
	}
	if (!terms->len)
		g_ptr_array_add(terms, format_empty_term());
	return terms;
}

static GPtrArray *select_fault_layouts(const struct view_set *set)
{
	GPtrArray *layouts = g_ptr_array_new();

	for (size_t i = 0; i < set->layouts->len; i++) {
		struct layout *layout = set->layouts->pdata[i];

		if (layout->role == ROLE_EVENT && layout->fault)
			g_ptr_array_add(layouts, layout);
	}
	return layouts;
}

void fault_view_add(struct view_set *set)
{
	g_autoptr(GPtrArray) layouts = select_fault_layouts(set);
	g_autoptr(GPtrArray) terms = format_union_terms(layouts);
	g_autoptr(GString) sql = g_string_new("SELECT");

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
		g_string_append(sql, i ? ",\n\t" : "\n\t");
		view_column_append(sql, &columns[i], "r");
		g_string_append_printf(sql, " AS %s", columns[i].name);
	}
	g_string_append(sql, "\nFROM (");
	sql_append_union(sql, terms);
	g_string_append(sql, ") r");

	struct view *view = view_set_add(set, "faults", sql->str);

	view->layouts = g_steal_pointer(&layouts);
	view->columns = g_array_new(FALSE, FALSE, sizeof(*columns));
	g_array_append_vals(view->columns, columns, G_N_ELEMENTS(columns));
	view->get_table_column = get_table_column;
}
