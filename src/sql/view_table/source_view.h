/* The view that a view table reads: its columns, and which of them hold its id and times. */
#pragma once

#include "store/views/timed_views.h"

#define NO_COLUMN (-1)

/* A hidden column. SQLite passes a virtual table conditions on columns, but not on expressions. */
#define END_COLUMN_NAME "ts_plus_dur"

struct source_column {
	char *name;
	char *type;	  /* a declared type with the affinity of the view's column */
	char *expression; /* selects the column from the view */
	bool numeric;	  /* it has INTEGER, REAL or NUMERIC affinity */
};

struct source_view {
	sqlite3 *db;
	char *name;
	enum row_id_type id_type;
	GArray *columns; /* of struct source_column */
	int id_column;	 /* this and the following are indexes of `columns`, or NO_COLUMN */
	int ts_column;
	int end_column;
	int identity_column; /* the last, and not declared: identifies a row whose id is NULL */
};

/* Call source_view_deinit() even after a failure. */
bool source_view_init(struct source_view *view, sqlite3 *db, const char *name, GError **error);
void source_view_deinit(struct source_view *view);

/* Returns the statement for sqlite3_declare_vtab(). The caller frees it. */
char *source_view_format_declaration(const struct source_view *view);

static inline const struct source_column *source_view_get_column(const struct source_view *view,
								 int index)
{
	return &g_array_index(view->columns, struct source_column, index);
}
