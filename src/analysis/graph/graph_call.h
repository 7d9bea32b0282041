/* A function_graph call as read from its row, and the called function. */
#pragma once

#include "base/idmap.h"
#include "store/read/scan.h"
#include "store/read/stack_table.h"

struct graph_function {
	const char *name; /* its symbol, or else its address in hex */
	uint32_t index;	  /* from 0 */
	bool matches;	  /* the name matches one of graph_functions.globs */
	bool starts_irq;  /* an interrupt entry that runs before the hardirq flag is set */
	uint32_t open;	  /* number of its calls that graph_walk() has open */
};

/* Interns functions by name. To initialize, set `names` and `globs` and zero the rest. */
struct graph_functions {
	struct stack_table *names;
	const char *const *globs; /* NULL-terminated */
	struct idmap by_frame;
	GHashTable *by_name;
	bool any_matches;
};

void graph_functions_deinit(struct graph_functions *functions);

struct graph_call {
	int64_t id;
	int64_t parent_id; /* 0 without one */
	int64_t ts;
	int64_t end; /* the time of the exit record */
	int64_t dur;
	int64_t self; /* negative if unknown */
	struct graph_function *function;
	const struct stored_task *task;
	struct row_context context;
	int32_t depth;
	int32_t exit_cpu;
	bool entered;  /* has an entry record; otherwise its row is at the exit time */
	bool returned; /* has an exit record; otherwise end, dur and self are unknown */

	/* Set only if graph_call_add() was called with `details`. */
	bool has_retval;
	int64_t retval;
	const char *caller;
	const char *args; /* a JSON array; valid only as long as the row */

	/* Set by graph_walk(). */
	bool in_subtree; /* within a requested subtree */
	bool in_irq;
	bool eligible;	/* passes the options of struct graph_request */
	bool counted;	/* eligible, and passes the filter */
	bool outermost; /* not nested in a counted call of the same function; set at exit */
	int32_t level;	/* its depth below the root of its subtree */
	int64_t asleep; /* sleep time, set at exit; negative if unknown */
	int64_t sleep_clock;
};

/*
 * Adds the trace's calls to a scan. `details` are the return value, the caller and the arguments.
 */
bool graph_call_add(struct scan *scan, const struct stored_type *type, bool details,
		    GError **error);

void graph_call_read(struct graph_call *call, const struct scan_row *row,
		     struct graph_functions *functions);
