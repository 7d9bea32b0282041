/* Counts the data that an import lost, skipped or could not verify: the rows of `problems`. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Warnings list the types in this order. Only their names are stored. */
enum diagnostic_type {
	DIAGNOSTIC_DAMAGED,
	DIAGNOSTIC_UNFINISHED,
	DIAGNOSTIC_LOST_EVENTS,
	DIAGNOSTIC_GAPS,
	DIAGNOSTIC_OVERWRITTEN,
	DIAGNOSTIC_THROTTLED,
	DIAGNOSTIC_UNKNOWN_EVENTS,
	DIAGNOSTIC_FILTERED,
	DIAGNOSTIC_FILTERED_CPUS,
	DIAGNOSTIC_FILTERED_THREADS,
	DIAGNOSTIC_BAD_FORMAT,
	DIAGNOSTIC_MISSING_FORMAT,
	DIAGNOSTIC_SHORT_RECORDS,
	DIAGNOSTIC_UNKNOWN_RECORDS,
	DIAGNOSTIC_DROPPED_PAYLOAD,
	DIAGNOSTIC_HARDWARE_TRACE,
	DIAGNOSTIC_REPEATED_EVENT,
	DIAGNOSTIC_OUT_OF_ORDER,
	DIAGNOSTIC_MIXED_CLOCKS,
	DIAGNOSTIC_PRINTK,
	DIAGNOSTIC_UNPAIRED_CALLS,
	DIAGNOSTIC_ORPHAN_STACKS,
	DIAGNOSTIC_DEFERRED_STACKS,
	DIAGNOSTIC_NOT_UNWOUND,
	DIAGNOSTIC_TRUNCATED_MAPS,
	DIAGNOSTIC_KERNEL_SYMBOLS,
	DIAGNOSTIC_KALLSYMS_LINES,
	DIAGNOSTIC_MISSING_BINARY,
	DIAGNOSTIC_STALE_BINARY,
	DIAGNOSTIC_STRIPPED_BINARY,
	DIAGNOSTIC_UNSUPPORTED_BINARY,
	DIAGNOSTIC_UNREADABLE_DEBUG_INFO,
	DIAGNOSTIC_NO_DEBUGINFOD,
	DIAGNOSTIC_DAMAGED_JIT_FILE,
	DIAGNOSTIC_AMBIGUOUS_JIT_CODE,
	DIAGNOSTIC_UNRECOGNIZED, /* a stored name that this version does not define */
	DIAGNOSTIC_TYPE_COUNT,
};

/* In increasing order. From SEVERITY_FILTERED on, the trace is incomplete. */
enum diagnostic_severity {
	SEVERITY_NOTICE,     /* event counts are unaffected */
	SEVERITY_FILTERED,   /* the user excluded events */
	SEVERITY_LOSS,	     /* events were dropped during the recording */
	SEVERITY_CORRUPTION, /* events cannot be read from the file; fails --strict */
};

struct diagnostic_info {
	const char *name; /* problems.kind */
	enum diagnostic_severity severity;
	const char *help;
	bool counts_events; /* the count is the number of missing events */
};

extern const struct diagnostic_info diagnostic_table[DIAGNOSTIC_TYPE_COUNT];

struct diagnostic {
	enum diagnostic_type type;
	char *name; /* for display: the type's name, or the stored one if that is unrecognized */
	uint64_t count;
	char *detail;
};

struct diagnostics {
	GArray *list; /* of struct diagnostic, in order of first appearance */
	GHashTable *index;
};

void diagnostics_init(struct diagnostics *diagnostics);
void diagnostics_deinit(struct diagnostics *diagnostics);

/*
 * Adds `count` to the entry with this type and detail. The number of details per type is limited
 * and the excess shares one entry, so that widespread corruption cannot exhaust memory.
 */
void diagnostics_add(struct diagnostics *diagnostics, enum diagnostic_type type, uint64_t count,
		     const char *format, ...) G_GNUC_PRINTF(4, 5);

/* As diagnostics_add(), for a row of the database, whose `name` may be unrecognized. */
void diagnostics_add_stored(struct diagnostics *diagnostics, const char *name, uint64_t count,
			    const char *detail);

/* The sum of the counts of all entries of `type`. */
uint64_t diagnostics_get_count(const struct diagnostics *diagnostics, enum diagnostic_type type);

/* Returns DIAGNOSTIC_UNRECOGNIZED if no type has this name. */
enum diagnostic_type diagnostic_type_from_name(const char *name);

static inline bool diagnostic_is_incomplete(enum diagnostic_type type)
{
	return diagnostic_table[type].severity >= SEVERITY_FILTERED;
}
