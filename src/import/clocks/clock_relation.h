/* Converts the timestamps of one trace to the clock of another. See doc/clocks.md. */
#pragma once

#include "import/clocks/alignment.h"

enum clock_method {
	CLOCK_METHOD_NONE, /* the traces cannot be aligned */
	CLOCK_METHOD_SAME_CLOCK,
	CLOCK_METHOD_TRACEPOINTS,
	CLOCK_METHOD_FAULTS,
	CLOCK_METHOD_FORKS,
	CLOCK_METHOD_TASKS,
	CLOCK_METHOD_WALL_CLOCK,
};

#define CLOCK_UNCERTAINTY_UNKNOWN (-1)

#define CLOCK_REMEDY                                                                               \
	"record in one boot, with 'perf record -k mono' and 'trace-cmd record -C mono', or let trace-cmd record '-e sched' while perf runs a command"

struct clock_relation {
	enum clock_method method;
	char *conflict;	     /* for CLOCK_METHOD_NONE, the reason; otherwise NULL */
	int64_t offset;	     /* to add to a timestamp, in the middle of the common time */
	int64_t uncertainty; /* of `offset` during the common time, including drift */

	/* Private. */
	struct clock_map map; /* empty unless measured */
	int side;	      /* of the source trace in `map` */
};

/*
 * Determines how `trace` converts to `reference`, which may be in another database. Fails only on a
 * read error. `relation` needs clock_relation_deinit() in any case.
 */
bool clock_relation_init(struct clock_relation *relation, struct trace *trace,
			 struct trace *reference, GError **error);
void clock_relation_deinit(struct clock_relation *relation);

/* Both follow drift. A zeroed relation is the identity. */
int64_t clock_relation_convert(const struct clock_relation *relation, int64_t ts);
int64_t clock_relation_convert_back(const struct clock_relation *relation, int64_t reference_ts);

/* Returns the value of clock_offsets.method. */
const char *clock_method_get_name(enum clock_method method);
