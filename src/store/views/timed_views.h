/* The generated views that have an id and a timestamp in each row. */
#pragma once

#include "store/db.h"

/* How the ids of a view relate to the time index. timed_views.sql uses these values. */
enum row_id_type {
	ROW_ID_UNINDEXED = 0, /* the time index does not cover the view's timestamps */
	ROW_ID_EVENT = 1,     /* it does, and tells which ids may lack a timestamp */
	ROW_ID_RECORD = 2,    /* it does, but any row may lack a timestamp */
};

struct timed_view {
	char *name;
	enum row_id_type id_type;
};

/*
 * Returns an array of struct timed_view: the view `name`, or all views if `name` is NULL. A view
 * that the user has redefined is omitted.
 */
GArray *timed_views_load(sqlite3 *db, const char *name, GError **error);
