/* The names that SQL can use, for suggestions and completion. Each adds copies to `names`. */
#pragma once

#include "store/db.h"

/* Views and the user's tables, without the private tables. */
void names_add_views(sqlite3 *db, GPtrArray *names);

/* The columns of every view that the statement at `sql` mentions. */
void names_add_columns_in(sqlite3 *db, const char *sql, GPtrArray *names);

void names_add_functions(sqlite3 *db, GPtrArray *names);

/* Adds the first column of a query's rows. A failed query adds nothing. */
void names_add_query(sqlite3 *db, const char *sql, const char *argument, GPtrArray *names);

static inline GPtrArray *names_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}
