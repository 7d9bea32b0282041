/*
 * Reads the rows of selected event types of one trace in id order, which is time order, directly
 * from their tables. With a time window, only the rows in it are read.
 *
 *	g_autoptr(Scan) scan = scan_create(trace, filter, error);
 *	scan_add(scan, type, SCAN_COLUMNS("stack", "f_next_pid"), tag, error);
 *	for (const struct scan_row *row; (row = scan_next(scan));)
 *		... scan_get_integer(row, 1) ...
 *	return scan_finish(scan, error);
 */
#pragma once

#include "model/filter_match.h"
#include "store/read/read_ahead.h"
#include "store/read/trace.h"
#include "store/schema/row_context.h"

#define SCAN_COLUMNS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define SCAN_OWN_COLUMNS 3

struct scan_row {
	const struct stored_type *type;
	void *tag; /* as given to scan_add() */
	int64_t id;
	int64_t ts; /* 0 if the row has no timestamp */
	const struct stored_task *task;
	struct row_context context;

	/* Private. */
	sqlite3_stmt *statement;
	struct read_ahead *ahead; /* if set, replaces `statement` */
	const int64_t *
		values; /* the current row of `ahead`; values[-1] is a bitmap of the NULL columns */
	int64_t sought; /* the type has no row in [sought, id) */
};

struct scan;

/*
 * Applies `filter`, which may be NULL, except for its event names: select types with
 * filter_has_event(). Losses are filtered only by time and CPU. Loads the trace's threads.
 */
struct scan *scan_create(struct trace *trace, const struct filter *filter, GError **error);
void scan_destroy(struct scan *scan);

typedef struct scan Scan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_destroy)

/* Restricts the scan to `ids`. Call before scan_add(). */
void scan_set_id_range(struct scan *scan, struct id_range ids);

/* Includes duplicate rows, which are skipped by default. Call before scan_add(). */
void scan_include_duplicates(struct scan *scan);

/*
 * Reads large types twice as fast, on other threads. Call before scan_add(), and only if
 * scan_next() will read all rows.
 */
void scan_enable_read_ahead(struct scan *scan);

/*
 * Adds `type`, with the named `columns` of its table (see layout.h). A column that the table lacks
 * reads as NULL. `columns` may be NULL. Call before the first scan_next().
 */
bool scan_add(struct scan *scan, const struct stored_type *type, const char *const *columns,
	      void *tag, GError **error);

struct scan_condition {
	/* ", EXPRESSION AS name" for each name that `test` may use. The table's alias is `r`. */
	char *names;
	const char *test;
};

/* As scan_add(), but only for the rows that satisfy `condition`, which may be NULL. */
bool scan_add_where(struct scan *scan, const struct stored_type *type, const char *const *columns,
		    const struct scan_condition *condition, void *tag, GError **error);

/* Returns NULL at the end or after an error. The row is valid until the next call. */
const struct scan_row *scan_next(struct scan *scan);

/*
 * Returns the row `id`, or NULL. Use it instead of scan_next(), on a scan without a filter. Lookups
 * in id order cost one seek each; others cost up to one seek per type.
 */
const struct scan_row *scan_find(struct scan *scan, int64_t id);

/* Closes the cursors that scan_find() left open. The next call opens them again. */
void scan_close_cursors(struct scan *scan);

/* Whether `row` passes the scan's filter. It may come from another scan of the same trace. */
bool scan_matches_filter(const struct scan *scan, const struct scan_row *row);

/* Reports any error that occurred during the scan. */
bool scan_finish(struct scan *scan, GError **error);

/* `column` indexes the list passed to scan_add(). SQL NULL reads as 0, or as a NULL string. */
static inline int64_t scan_get_integer(const struct scan_row *row, int column)
{
	return row->values ? row->values[SCAN_OWN_COLUMNS + column]
			   : sqlite3_column_int64(row->statement, SCAN_OWN_COLUMNS + column);
}

static inline const char *scan_get_text(const struct scan_row *row, int column)
{
	return row->values ? NULL : db_get_text(row->statement, SCAN_OWN_COLUMNS + column);
}

/* The data is NULL unless the value is a BLOB. */
static inline struct bytes scan_blob(const struct scan_row *row, int column)
{
	const int index = SCAN_OWN_COLUMNS + column;

	if (row->values || sqlite3_column_type(row->statement, index) != SQLITE_BLOB)
		return (struct bytes){ 0 };

	const uint8_t *data = sqlite3_column_blob(row->statement, index);

	return (struct bytes){ .data = data ? data : (const uint8_t *)"",
			       .size = sqlite3_column_bytes(row->statement, index) };
}

static inline bool scan_is_null(const struct scan_row *row, int column)
{
	return row->values ? row->values[-1] >> (SCAN_OWN_COLUMNS + column) & 1
			   : sqlite3_column_type(row->statement, SCAN_OWN_COLUMNS + column) ==
				     SQLITE_NULL;
}

/*
 * Sets `*ids` to a range that covers `window`, with up to TIME_INDEX_STEP extra rows at each end.
 */
bool scan_get_window_ids(const struct trace *trace, struct time_window window, struct id_range *ids,
			 GError **error);
