/*
 * A trace's page faults in order of time, each once however many events recorded it.
 *
 *	g_autoptr(FaultReader) reader = fault_reader_create(trace, filter, error);
 *	for (const struct fault *fault; (fault = fault_reader_next(reader));)
 *		...
 *	return fault_reader_finish(reader, error);
 */
#pragma once

#include "store/read/stored_faults.h"

/* Kept small, since a diff holds all faults. Its pointers are valid as long as the reader. */
struct fault {
	int64_t id;
	int64_t ts;
	uint64_t address;	   /* 0 without has_address */
	uint64_t ip;		   /* of the faulting instruction, at run time */
	const struct frame *frame; /* the frame of `ip`; never NULL */
	const char *region;	   /* NULL if unknown */
	const struct stored_task *task;
	uint32_t stack_id; /* 0 if it has none */
	uint32_t weight;   /* number of faults that it represents: 1, unless sampled */
	int16_t cpu;	   /* -1 if unknown */
	uint8_t preempt_count;
	enum fault_access access : 2;
	enum fault_outcome outcome : 2;
	bool kernel_mode : 1;
	bool has_address : 1;
	bool kernel_address : 1;
	bool in_interrupt : 1;
	bool count_only : 1; /* a count from a group read: it has no mode, instruction or stack */
};

/* The point in the kernel's fault path at which a trace counts. Later stages see fewer faults. */
enum fault_stage {
	STAGE_NONE,	 /* the trace has no faults in this mode */
	STAGE_EXCEPTION, /* the tracepoints */
	STAGE_HANDLER,	 /* page-faults */
	STAGE_COMPLETED, /* minor-faults and major-faults */
	STAGE_MINOR,	 /* minor-faults alone */
	STAGE_MAJOR,	 /* major-faults alone */
};

/* How a trace recorded its faults. */
struct fault_method {
	GPtrArray *types;	    /* struct stored_type: the event types that are read */
	enum fault_stage stages[2]; /* indexed by fault.kernel_mode */
	uint64_t rows;		    /* upper bound on the number of faults */
	bool sampled;		    /* counts are estimates */
	bool has_addresses;
	bool only_counts; /* some faults have count_only set */
};

struct fault_reader;

enum fault_detail {
	FAULTS_NONE,
	FAULTS_SAMPLED,
	FAULTS_ALL,
};

/* Returns the highest detail among the fault events of `trace` that pass `filter`. */
enum fault_detail trace_get_fault_detail(const struct trace *trace, const struct filter *filter);

/* For a struct trace_requirement. */
bool trace_has_faults(const struct trace *trace);
#define FAULTS_WHAT "page faults"
#define FAULTS_REMEDY                                                                              \
	"record with 'perf record -e page-faults -c 1 -d -g' or 'trace-cmd record -e exceptions'"

/* `filter` may be NULL. If it has event globs, only the matching fault events are read. */
struct fault_reader *fault_reader_create(struct trace *trace, const struct filter *filter,
					 GError **error);
void fault_reader_destroy(struct fault_reader *reader);

typedef struct fault_reader FaultReader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FaultReader, fault_reader_destroy)

const struct fault_method *fault_reader_get_method(const struct fault_reader *reader);

/* Returns the stack table that owns the faults' frames and regions. */
struct stack_table *fault_reader_get_stack_table(struct fault_reader *reader);

/* Returns NULL at the end or after a failure. The fault is valid until the next call. */
const struct fault *fault_reader_next(struct fault_reader *reader);

/* Returns faults.dur of the last result of fault_reader_next(). */
struct value fault_reader_get_duration(const struct fault_reader *reader);

/* Fails if fault_reader_next() had a read error. */
bool fault_reader_finish(struct fault_reader *reader, GError **error);

/* These return the values of the `faults` view, or NULL if unknown. */
const char *fault_get_access_name(const struct fault *fault);
const char *fault_get_mode_name(const struct fault *fault);
