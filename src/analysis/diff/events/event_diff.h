/* Counts each event type in two traces and, if they record the same run, pairs the events. */
#pragma once

#include "analysis/diff/coverage.h"
#include "base/idmap.h"
#include "import/clocks/alignment.h"
#include "store/read/scan.h"

enum event_cause {
	EVENT_MATCHED,
	EVENT_NOT_RECORDED,
	EVENT_OTHER_PROCESS,
	EVENT_BEFORE_START,
	EVENT_AFTER_END,
	EVENT_SAMPLED,
	EVENT_LOST,
	EVENT_UNMATCHED,
	EVENT_CAUSE_COUNT,
};

/* The counts of one event type, which one side or both have. */
struct event_type_counts {
	const char *system; /* NULL unless a tracepoint */
	const char *name;
	const struct stored_type *types[2]; /* NULL where a side has none */
	bool paired;			    /* both sides recorded every occurrence */
	bool estimated;			    /* a count is the sum of its samples' periods */
	uint64_t counts[2];
	uint64_t in_window[2];
	uint64_t by_cause[2][EVENT_CAUSE_COUNT]; /* valid if event_diff.shared */
};

struct event_side {
	struct trace *trace;
	struct coverage coverage;
	GArray *match_events; /* struct match_event, for the events of paired types */
	struct idmap threads; /* set of followed tids; empty if system-wide */
	struct idmap cpus;    /* set of CPUs that have events of paired types */
	struct idmap spans;   /* by event type and CPU, an index into `span_list` plus one */
	GArray *span_list;    /* of struct time_window, from the first event to the last */
};

struct event_diff {
	struct event_side sides[2];
	const struct filter *filter;
	GPtrArray *counts_by_type; /* of struct event_type_counts; largest change first */
	bool shared;		   /* both traces record the same run */
	bool overlapping;	   /* the traces have a common time window */
	struct clock_map clocks;
};

/* Whether both traces have an event type that passes `filter`. */
bool traces_share_events(struct trace *const traces[2], const struct filter *filter);

/* The filter is borrowed. */
struct event_diff *event_diff_create(struct trace *const traces[2], const struct filter *filter,
				     GError **error);
void event_diff_destroy(struct event_diff *diff);

typedef struct event_diff EventDiff;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventDiff, event_diff_destroy)

/* row->tag is the struct event_type_counts of the event. */
typedef bool event_visitor(const struct scan_row *row, int side, enum event_cause cause, void *data,
			   GError **error);

/* Calls `visit` for each event of `side` that passes the filter, in time order. */
bool event_diff_visit(const struct event_diff *diff, int side, event_visitor *visit, void *data,
		      GError **error);

/* Defined in event_diff_rows.c. */

/* Indexed by enum event_cause; NULL-terminated. */
extern const char *const event_cause_names[];

/* Returns the number of events of `side` that the other side would have counted too. */
uint64_t event_diff_count_comparable(const struct event_diff *diff, int side);

/* Appends a summary in the layout of fault_diff_append_summary(). */
void event_diff_append_summary(const struct event_diff *diff, GString *text);

/* Writes a row per event type. */
bool event_diff_write_rows(const struct event_diff *diff, uint64_t limit, struct row_sink *sink,
			   GError **error);

/* For a shared run: a row per type and cause, or per event. `causes` is a bit mask of causes. */
bool event_diff_write_cause_rows(const struct event_diff *diff, uint32_t causes, uint64_t limit,
				 struct row_sink *sink, GError **error);
bool event_diff_write_list_rows(const struct event_diff *diff, uint32_t causes, uint64_t limit,
				struct row_sink *sink, GError **error);
