#include "import/upgrade_duplicates.h"

#include "base/cleanup.h"
#include "import/trackers/duplicate_tracker.h"
#include "store/read/scan.h"
#include "store/write/duplicate_rows.h"

#include <xxhash.h>

/* The rows of one trace in one table. */
struct table_pass {
	struct trace *trace;
	const struct stored_type *event_type; /* the first type that uses the table */
	unsigned int attr_count;	      /* perf's attrs that share the table; 1 for ftrace */
	GPtrArray *columns;		      /* the names of the payload columns, then NULL */
	struct duplicate_detector detector;
	struct idmap row_count_by_task;
	int64_t duplicate_count;
};

static void table_pass_deinit(struct table_pass *pass)
{
	g_ptr_array_unref(pass->columns);
	duplicate_detector_deinit(&pass->detector);
	idmap_deinit(&pass->row_count_by_task);
}

static GPtrArray *list_payload_columns(const struct layout *layout)
{
	GPtrArray *names = g_ptr_array_new();

	for (size_t i = 0; i < layout->columns->len; i++) {
		char *name = layout_get_column(layout, i)->name;

		if (layout->role == ROLE_CALL ? !strcmp(name, "frame")
					      : g_str_has_prefix(name, FIELD_PREFIX))
			g_ptr_array_add(names, name);
	}
	g_ptr_array_add(names, NULL);
	return names;
}

static uint64_t hash_payload(const struct table_pass *pass, const struct scan_row *row)
{
	uint64_t hash = 0;

	for (unsigned int i = 0; pass->columns->pdata[i]; i++) {
		const char *text = scan_get_text(row, (int)i) ?: "";

		hash = XXH3_64bits_withSeed(text, strlen(text), hash);
	}
	return hash;
}

/* A row does not identify its attr, but attrs that recorded the same occurrences alternate. */
static uint8_t infer_source(struct table_pass *pass, const struct scan_row *row)
{
	if (!pass->event_type->sampled)
		return row->context.buffer;

	const uint64_t count = idmap_get(&pass->row_count_by_task, row->context.task_id);

	idmap_put(&pass->row_count_by_task, row->context.task_id, count + 1);
	return (uint8_t)(count % pass->attr_count);
}

static bool process_row(struct table_pass *pass, const struct scan_row *row, GError **error)
{
	const struct event_copy copy = {
		.source = infer_source(pass, row),
		.flags = row->context.flags,
		.cpu = row->context.cpu,
		.tid = row->task->thread->tid,
		.ts = (uint64_t)row->ts,
		.payload_hash = hash_payload(pass, row),
		.row.id = row->id,
	};
	const struct event_copy *first = duplicate_detector_match(&pass->detector, &copy);

	if (!first)
		return true;
	pass->duplicate_count++;
	return duplicate_rows_mark(pass->trace->db, pass->event_type->layout, row->id,
				   first->row.id, error);
}

static bool mark_table(struct trace *trace, const struct stored_type *event_type,
		       unsigned int attr_count, GError **error)
{
	CLEANUP(table_pass_deinit)
	struct table_pass pass = { .trace = trace,
				   .event_type = event_type,
				   .attr_count = attr_count,
				   .columns = list_payload_columns(event_type->layout) };
	g_autoptr(Scan) scan = scan_create(trace, NULL, error);

	if (!scan)
		return false;
	if (!scan_add(scan, event_type, (const char *const *)pass.columns->pdata, NULL, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		if (!process_row(&pass, row, error))
			return false;
	}
	if (!scan_finish(scan, error))
		return false;
	return duplicate_rows_merge_types(trace, event_type, pass.duplicate_count, error);
}

/*
 * Returns how many event types share the table of event_types[index]. Returns 0 if an earlier type
 * uses it, or if their row counts differ: perf then had filters, and a duplicate cannot be
 * distinguished from a second occurrence.
 */
static unsigned int count_attrs(const GPtrArray *event_types, size_t index)
{
	const struct stored_type *event_type = event_types->pdata[index];
	unsigned int count = 0;

	for (size_t i = 0; i < event_types->len; i++) {
		const struct stored_type *other = event_types->pdata[i];

		if (other->layout != event_type->layout)
			continue;
		if (i < index || other->rows != event_type->rows)
			return 0;
		count++;
	}
	return count;
}

bool upgrade_mark_duplicates(sqlite3 *db, const char *name, GError **error)
{
	g_autoptr(Trace) trace = trace_open(db, name, error);

	if (!trace)
		return false;
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *event_type = trace->types->pdata[i];

		if (event_type->role != ROLE_CALL &&
		    !(event_type->role == ROLE_EVENT && event_type->system))
			continue;

		const unsigned int attr_count = count_attrs(trace->types, i);
		const bool may_repeat =
			event_type->sampled ? attr_count > 1 : trace->buffers->len > 1;

		if (may_repeat && !mark_table(trace, event_type, attr_count, error))
			return false;
	}
	return true;
}
