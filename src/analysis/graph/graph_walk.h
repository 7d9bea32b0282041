/*
 * Iterates over function_graph calls in time order, and reports each entry and exit to a visitor.
 * Memory is proportional to the number of threads and their call depth.
 */
#pragma once

#include "analysis/events/event_text.h"
#include "analysis/graph/graph_call.h"

struct graph_request {
	/* applies to a call's entry time; its event globs do not apply to calls */
	const struct filter *filter;
	const char *const *functions; /* NULL-terminated globs for subtree roots, or NULL */
	int64_t call_id;	      /* id of the only root, or 0 */
	int64_t levels; /* depth limit below a root, or below depth 0; 0 for no limit */
	int64_t min_duration;
	uint64_t limit; /* maximum number of counted calls */
	bool no_irqs;
};

/* A thread, or the idle task on one CPU, in one buffer. */
struct graph_thread {
	uint64_t visitor_state; /* for the visitor's use; initially 0 */

	/* Private. */
	struct graph_call *open;
	uint32_t count, capacity;
	uint64_t losses;
};

/* Any callback may be NULL. A callback that returns false has set `error`, and stops the walk. */
struct graph_visitor {
	/* Called for each counted call that has an entry record. */
	bool (*enter)(struct graph_visitor *visitor, struct graph_thread *thread,
		      const struct graph_call *call, GError **error);
	/* Called for each eligible call that has an exit record, even if the filter excludes it. */
	bool (*leave)(struct graph_visitor *visitor, struct graph_thread *thread,
		      const struct graph_call *call, GError **error);
	/* Called for each event within eligible calls, and with a NULL `thread` for each loss. */
	bool (*event)(struct graph_visitor *visitor, struct graph_thread *thread,
		      const struct scan_row *row, const GString *text, int32_t level,
		      GError **error);
	/* Called last, while each struct graph_function is still valid. */
	bool (*finish)(struct graph_visitor *visitor, GError **error);
	bool needs_details, needs_sleeps, needs_events;
};

struct graph_walk_stats {
	uint64_t calls;		 /* number of counted calls */
	uint64_t unfinished;	 /* counted calls without an exit record */
	uint64_t unknown_sleeps; /* counted calls whose sleep time was requested but is unknown */
	uint64_t switch_mismatches;
	bool any_function_matches;
};

bool graph_walk(struct trace *trace, const struct graph_request *request,
		struct graph_visitor *visitor, struct graph_walk_stats *outcome, GError **error);

/* Writes a row per call, in id order. */
bool graph_write_rows(struct trace *trace, const struct graph_request *request,
		      struct row_sink *sink, struct graph_walk_stats *outcome, GError **error);

/* Writes the `count` longest calls; only calls of request->functions, if that is set. */
bool graph_write_slowest(struct trace *trace, const struct graph_request *request, size_t count,
			 struct row_sink *sink, struct graph_walk_stats *outcome, GError **error);
