/*
 * The output of a reader: format-independent records in timestamp order. All data that a record
 * points to, except its event type, is valid only until the next record.
 */
#pragma once

#include "base/cursor.h"

#include <glib.h>
#include <linux/perf_event.h>

#define UNKNOWN_ID INT32_MIN /* a pid, tid or CPU that was not recorded */
#define BUILD_ID_MAX 20

enum context {
	CONTEXT_UNKNOWN,
	CONTEXT_USER,
	CONTEXT_KERNEL,
	CONTEXT_HYPERVISOR,
	CONTEXT_GUEST_KERNEL,
	CONTEXT_GUEST_USER,
};

struct build_id {
	uint8_t size; /* 0 if none was recorded; old files pad shorter ids with zeros to 20 */
	uint8_t bytes[BUILD_ID_MAX];
};

/* Values that the events of a type may have, besides a tracepoint's fields. */
enum event_value {
	EVENT_PERIOD,
	EVENT_IP,
	EVENT_ADDRESS,
	EVENT_WEIGHT,
	EVENT_WEIGHT2,
	EVENT_WEIGHT3,
	EVENT_DATA_SOURCE,
	EVENT_TRANSACTION,
	EVENT_PHYSICAL_ADDRESS,
	EVENT_CGROUP,
	EVENT_DATA_PAGE_SIZE,
	EVENT_CODE_PAGE_SIZE,
	EVENT_VALUE_COUNT,
};

/* The sampling configuration of a perf event. */
struct sampling {
	uint32_t type; /* as in perf_event_attr, like config and sample_type */
	uint64_t config;
	uint64_t sample_type;
	uint64_t period; /* or the frequency */
	bool frequency_mode;
	bool exclude_user;
	bool exclude_kernel;
	bool starts_at_exec;
	bool has_branches;
	bool has_stacks;
	bool lbr_call_stack; /* the branches are the user call stack */
	bool user_callchain; /* the kernel was asked to follow user frame pointers */
	uint16_t max_stack;  /* the kernel's callchain depth limit; 0 for its default */
	uint64_t user_regs_mask;
	uint32_t user_stack_size; /* requested by --call-graph dwarf; else 0 */

	/* For a tracepoint that perf was given several times, whose attrs share one event type. */
	uint8_t repeat_index;	/* how many of those attrs precede this one */
	uint32_t absent_values; /* the bits of event_type.values that this attr lacks */
};

/* The kernel ignores the fixed period of a tracepoint whose samples have PERF_SAMPLE_PERIOD. */
static inline bool sampling_skips_hits(const struct sampling *sampling)
{
	return sampling->frequency_mode ||
	       (sampling->period > 1 && !(sampling->sample_type & PERF_SAMPLE_PERIOD));
}

/* Whether the event is that of `perf record --off-cpu`, whose period is nanoseconds asleep. */
static inline bool sampling_is_off_cpu(const struct sampling *sampling, const char *event_name)
{
	return sampling->type == PERF_TYPE_SOFTWARE &&
	       sampling->config == PERF_COUNT_SW_BPF_OUTPUT &&
	       !g_strcmp0(event_name, "offcpu-time");
}

struct event_format;

/* An event type of one recording. */
struct event_type {
	uint32_t index; /* dense from 0 within the recording */
	char *system;	/* NULL unless a tracepoint */
	char *name;
	const struct event_format *format; /* NULL unless a tracepoint whose format is known */
	const struct sampling *sampling;   /* NULL for ftrace */
	uint32_t values;		   /* a bit for each enum event_value that it carries */
	bool repeated;			   /* perf was given this tracepoint more than once */
};

/* A run of return addresses in one context, leaf first. */
struct callchain_segment {
	enum context context;
	uint32_t count;
	const uint64_t *addresses;
};

#define MAX_CALLCHAIN_SEGMENTS 8

struct callchain {
	uint32_t count;
	struct callchain_segment segments[MAX_CALLCHAIN_SEGMENTS];
};

struct branch {
	uint64_t from;
	uint64_t to;
	uint16_t cycles;
	bool mispredicted;
	bool predicted;
};

/* The user registers and the top of the user stack, as --call-graph dwarf copies them. */
struct user_snapshot {
	uint8_t word_size;    /* 4 or 8; 0 if there are no registers */
	const uint64_t *regs; /* one for each bit of sampling.user_regs_mask, lowest first */
	struct bytes stack;   /* the valid bytes from the stack pointer up, in the file's order */
	uint32_t stack_capacity; /* the size reserved for the stack in the record */
};

/* The fields that only perf samples have. */
struct sample {
	enum context context;
	const struct sampling *sampling; /* of the sampled event: in a group, the leader */
	bool untimed;			 /* recorded without a timestamp */
	bool period_unknown;		 /* a group read's difference includes lost samples */
	uint64_t values[EVENT_VALUE_COUNT];
	struct callchain callchain;
	bool deferred; /* the user half comes in a later RECORD_DEFERRED_CHAIN with this cookie */
	uint64_t cookie;
	uint32_t branch_count;
	const struct branch *branches;
	struct user_snapshot user;
};

struct event_record {
	const struct event_type *type;
	struct bytes raw;	     /* a tracepoint's bytes, from common_type on */
	const struct sample *sample; /* NULL for ftrace */
};

struct comm_record {
	const char *name;
	bool exec;
};

struct fork_record {
	int32_t parent_pid;
	int32_t parent_tid;
	bool synthesized; /* the thread predates the recording, and its maps follow */
};

#define PROTECTION_KNOWN 8

struct map_record {
	enum context context;
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	bool offset_in_image; /* the offset is from the binary's first map, not within its file */
	bool executable;
	uint8_t protection; /* PROT_ bits and PROTECTION_KNOWN, or 0 */
	uint64_t inode;	    /* 0 if not recorded, like inode_generation */
	uint64_t inode_generation;
	const char *path;
	struct build_id build_id; /* from the record, or else from the recording's table */
};

struct ksymbol_record {
	uint64_t address;
	uint32_t size;
	bool removed;
	bool is_bpf; /* false for out-of-line kernel code, such as an ftrace trampoline */
	const char *name;
};

struct switch_record {
	bool out;
	bool preempted;
	int32_t other_pid; /* the next or previous thread, in a CPU-wide recording */
	int32_t other_tid;
};

struct deferred_chain_record {
	uint64_t cookie;
	struct callchain_segment user;
};

enum record_type {
	RECORD_EVENT,
	RECORD_COMM,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_MAP,
	RECORD_KSYMBOL,
	RECORD_SWITCH,
	RECORD_LOSS,
	RECORD_DEFERRED_CHAIN,
};

struct record {
	enum record_type type;
	uint32_t ring_index; /* distinguishes a trace.dat's CPUs whose numbers are unknown */
	uint64_t ts;	     /* 0 for state that predates the recording */
	int32_t cpu;
	int32_t pid;
	int32_t tid;
	uint32_t buffer; /* index into recording.buffers */
	union {
		struct event_record event;
		struct comm_record comm;
		struct fork_record fork;
		struct map_record map;
		struct ksymbol_record ksymbol;
		struct switch_record switched;
		uint64_t lost; /* events lost just before this record; 0 if unknown */
		struct deferred_chain_record deferred;
	};
};

struct record_sink {
	bool (*deliver)(struct record_sink *sink, const struct record *record, GError **error);
	bool threaded; /* the reader may call it from a thread of its own */
};
