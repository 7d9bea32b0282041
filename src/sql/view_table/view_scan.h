/*
 * Runs one plan, any number of times with different arguments. SQLite does not tell which arguments
 * are constants and which come from an outer loop, so the scan observes which ones change. It
 * queries the view directly at first, and builds a join_index once the runs look like a join.
 */
#pragma once

#include "sql/view_table/view_plan.h"

struct view_scan;

struct view_scan *view_scan_create(const struct source_view *view, const char *plan_text);
void view_scan_destroy(struct view_scan *scan);

/* `arguments` has one value for each of the plan's constraints. */
bool view_scan_start(struct view_scan *scan, sqlite3_value **arguments, GError **error);

/* Moves to the next row. Returns false after the last row, or after setting `error`. */
bool view_scan_step(struct view_scan *scan, GError **error);

/* Returns a column of the current row, or NULL for NO_COLUMN. It is valid until the next step. */
struct value view_scan_get_value(const struct view_scan *scan, int column);
