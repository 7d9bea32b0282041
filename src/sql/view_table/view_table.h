/*
 * A view table is a virtual table in the temp schema that has the name of a view in main, and so
 * shadows it. It returns the view's rows by querying the view, but turns conditions on time into id
 * ranges, and indexes the rows when it is the inner loop of a join.
 */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#define VIEW_TABLE_MODULE "tracedb_view"

/* What the plans that SQLite has considered could make use of. */
struct view_table_usage {
	bool time_bound;
	bool time_order;
};

/* Registers the module. Planning sets members of `usage`, unless that is NULL. */
int view_table_register(sqlite3 *db, struct view_table_usage *usage);
