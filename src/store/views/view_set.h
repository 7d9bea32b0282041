/* The definitions of the generated views, built in memory before they are stored. */
#pragma once

#include "store/schema/layout.h"

/* A column of a view over _rows_N tables. */
struct view_column {
	const char *name;
	const char *source; /* a table column, "system" or "event"; NULL if equal to `name` */
	const char
		*lookup; /* SQL expression in which %s is the source; NULL for the source itself */
	bool indexable_lookup; /* `lookup` has no subquery, so SQLite can index it */
};

/* Values for view_column.lookup. */
#define LOOKUP_NAME "(SELECT text FROM _names WHERE id = %s)"
#define LOOKUP_FRAME_NAME(column)                                                                  \
	"(SELECT n.text FROM _frames f, _names n WHERE f.id = %s AND n.id = f." column ")"

struct view_set {
	const GPtrArray *layouts; /* of every _rows_N table */
	GPtrArray *views;	  /* of struct view */
};

struct view {
	char *name;
	char *select;
	const char *dependency; /* the public built-in view that `select` reads, or NULL */
	/* `layouts` and `columns` are NULL unless the view selects from _rows_N tables. */
	GPtrArray *layouts;
	GArray *columns; /* of struct view_column */
	/* Optional. Maps a column's source to its name in the table of `layout`. */
	const char *(*get_table_column)(const struct layout *layout, const char *source);
};

void view_set_init(struct view_set *set, const GPtrArray *layouts);
void view_set_deinit(struct view_set *set);

/* Adds a view defined by `select`. */
struct view *view_set_add(struct view_set *set, const char *name, const char *select);

/* Adds a view of `columns` over all rows of `layouts`. A column that a layout lacks is NULL. */
void view_set_add_rows(struct view_set *set, const char *name, GPtrArray *layouts,
		       const struct view_column *columns, size_t count);

/* Appends the SELECT statement that view_set_add_rows() uses. */
void sql_append_rows(GString *sql, const GPtrArray *layouts, const struct view_column *columns,
		     size_t count);

/* Returns the layouts with `role`, `system` and `event`. A NULL `system` or `event` matches any. */
GPtrArray *view_set_select_layouts(const struct view_set *set, enum table_role role,
				   const char *system, const char *event);

/* Joins one or more `selects` with UNION ALL, nested to stay within SQLite's limit on terms. */
void sql_append_union(GString *sql, const GPtrArray *selects);

static inline const char *view_column_get_source(const struct view_column *column)
{
	return column->source ? column->source : column->name;
}

/* Appends the column's SQL expression, with its source qualified by `alias` unless that is NULL. */
void view_column_append(GString *sql, const struct view_column *column, const char *alias);
