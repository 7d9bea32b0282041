/*
 * Shadows views with view tables for a single statement, and only if it has a condition on time or
 * takes the first rows by time. All other statements, and the user's own objects, never see them.
 */
#pragma once

#include "cli/shell/authorizer.h"
#include "sql/view_table/view_table.h"

/* Starts zeroed, and must not move. */
struct view_shadows {
	bool registered;
	struct view_table_usage usage;
	GString *drop_sql; /* NULL while no view is shadowed */
};

/*
 * Returns a statement that is equivalent to `statement`, whose column reads are `reads`, or NULL if
 * view tables would not make it faster. Finalize it, and then call view_shadows_drop().
 */
sqlite3_stmt *view_shadows_prepare(struct view_shadows *shadows, struct authorizer *authorizer,
				   sqlite3_stmt *statement, const GArray *reads);
void view_shadows_drop(struct view_shadows *shadows, sqlite3 *db);
