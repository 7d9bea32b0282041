/*
 * Passes one recording's records from its reader, through the resolver, to the database. During
 * pipeline_run(), the thread that calls the sink owns this struct: the reader's decode thread if it
 * has one. The connection belongs to the insert thread of store/write/bulk.h.
 */
#pragma once

#include "import/kallsyms_search.h"
#include "import/trackers/call_tracker.h"
#include "import/trackers/stack_joiner.h"
#include "model/filter_match.h"

/* A zeroed struct may be deinitialized. */
struct pipeline {
	struct record_sink sink;
	struct importer importer;
	const struct import_options *options;
	const char *name;

	struct kernel_search *search;
	struct kernel_layout kernel_layout;
	struct kernel_symbols kernel_symbols;

	GPtrArray *plans; /* by event type index */
	struct field_decoder *decoder;
	struct stack_joiner stacks;
	struct call_tracker calls;
	struct event_type_stats switches;
	struct event_type_stats losses;
	struct idmap last_ts_by_cpu_buffer; /* the last event's timestamp plus 1 */

	const struct filter *filter;	   /* NULL if the filter is empty */
	struct task_history *task_history; /* NULL unless it selects a trace.dat's tasks */
	struct time_window window;
	uint64_t records;
	uint64_t events;
	uint64_t last_ts;
	uint64_t out_of_order;
};

bool pipeline_init(struct pipeline *pipeline, sqlite3 *db, struct recording *recording,
		   const char *name, struct kernel_search *search, GError **error);
void pipeline_deinit(struct pipeline *pipeline);

/* Reads the recording and stores its rows. */
bool pipeline_run(struct pipeline *pipeline, GError **error);

/* Adds the trace and its event types to the catalog tables. */
bool pipeline_write_catalog(struct pipeline *pipeline, const struct file_identity *identity,
			    GError **error);
