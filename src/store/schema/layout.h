/*
 * The schema of a _rows_N table. Event types with equal names and columns share a table across
 * traces.
 *
 * Every such table begins with id, ts, tid and ctx (see row_context.h). All use one id sequence,
 * which increases with time within a trace. The other columns depend on the role:
 *
 * - event: stack. Samples add whichever were recorded of period, ip, frame, address, weight,
 *   weight2, weight3, data_source, transaction_flags, physical_address, cgroup, data_page_size,
 *   code_page_size and branches. Page-fault tracepoints add site, the faulting instruction's frame.
 *   Faults and memory samples add region, a name. Then follow "f_NAME" for each non-common field of
 *   the format, in order, and "n_NAME" for names derived from fields.
 *
 * - call: parent, depth, frame, dur, self, span (from ts to the exit record's time), exit (NULL
 *   without an exit, else 2 * its CPU, plus 1 if the entry is missing), and if recorded retval,
 *   caller (a frame) and args. The id is that of the entry, or of the exit if the entry is missing.
 *
 * - switch: out, preempted, other_pid, other_tid.
 *
 * - loss: count, since (the time of the CPU's last record before the loss).
 *
 * A frame or site is an id of _frames, and a name is an id of _names.
 */
#pragma once

#include "store/db.h"

enum table_role {
	ROLE_EVENT,
	ROLE_CALL,
	ROLE_SWITCH,
	ROLE_LOSS,
	ROLE_NONE, /* for an event type without a table */
};

enum fault_source {
	FAULT_NONE,
	FAULT_ANY, /* perf's page-faults */
	FAULT_MINOR,
	FAULT_MAJOR,
	FAULT_USER, /* the tracepoints page_fault_user and page_fault_kernel */
	FAULT_KERNEL,
};

enum column_type {
	COLUMN_INTEGER,
	COLUMN_ADDRESS,
	COLUMN_TIMESTAMP,
	COLUMN_DURATION,
	COLUMN_TEXT,
	COLUMN_BLOB,
};

enum common_column {
	AT_ID,
	AT_TS,
	AT_TID,
	AT_CTX,
	COMMON_COLUMNS,
};

enum switch_column {
	COL_SWITCH_OUT = COMMON_COLUMNS,
	COL_SWITCH_PREEMPTED,
	COL_SWITCH_OTHER_PID,
	COL_SWITCH_OTHER_TID,
};

enum loss_column {
	COL_LOSS_COUNT = COMMON_COLUMNS,
	COL_LOSS_SINCE,
};

#define FIELD_PREFIX "f_"
#define NAME_PREFIX "n_"
#define PREFIX_SIZE 2

struct layout_column {
	char *name;
	enum column_type type;
};

struct layout {
	int64_t id; /* 0 until it has a table */
	char *table;
	enum table_role role;
	char *system; /* NULL unless a tracepoint */
	char *event;
	bool sampled;
	enum fault_source fault;
	char *view;	 /* the shortest name of a tracepoint's view; NULL until the view exists */
	GArray *columns; /* of struct layout_column */
};

/* Starts with the common columns, and for ROLE_SWITCH and ROLE_LOSS with all columns. */
struct layout *layout_create(enum table_role role, const char *system, const char *event);
void layout_destroy(struct layout *layout);

/* Appends a column, and returns its index. */
unsigned int layout_add(struct layout *layout, const char *name, enum column_type type);

/*
 * As layout_add(), for a column that views show as `name`, with a numeric suffix if that is in use.
 */
unsigned int layout_add_visible(struct layout *layout, const char *prefix, const char *name,
				enum column_type type);

static inline const struct layout_column *layout_get_column(const struct layout *layout, size_t i)
{
	return &g_array_index(layout->columns, struct layout_column, i);
}

/* Finds a column by case-insensitive name, as SQL does. Returns NULL if there is none. */
const struct layout_column *layout_find(const struct layout *layout, const char *name);

/* Whether a tracepoint's view shows the column, under its name without the prefix. */
bool layout_column_is_visible(const struct layout_column *column);

const char *fault_source_get_name(enum fault_source fault);

/* Returns a string that is equal for layouts that can share a table. The caller frees it. */
char *layout_get_signature(const struct layout *layout);

/* Sets the layout's table id, and returns the SQL that creates the table and adds it to _tables. */
char *layout_assign(struct layout *layout, int64_t id);

/* Loads the layouts of one trace, or of all traces if `trace_id` is 0, in order of id. */
GPtrArray *layouts_load(sqlite3 *db, int64_t trace_id, GError **error);

/* A call's self time is stored complemented if it also excludes calls that have no parent. */
static inline int64_t decode_self_time(int64_t stored)
{
	return stored < 0 ? ~stored : stored;
}

/* Deletes the layouts that no trace uses from _tables, and returns them newest first. */
GPtrArray *layouts_remove_unused(sqlite3 *db, GError **error);
