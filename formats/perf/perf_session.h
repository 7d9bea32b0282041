/* The state that the modules of the perf.data reader share. */
#pragma once

#include "formats/perf/decode_queue.h"
#include "formats/perf/dropped.h"
#include "formats/recording.h"

#include <linux/perf_event.h>

#define RECORD_HEADER_SIZE 8
#define MAX_RECORD_SIZE UINT16_MAX

/* Record types that <linux/perf_event.h> may lack: new ones, and the tools' own from 64 on. */
enum {
	TYPE_CALLCHAIN_DEFERRED = 22,
	TYPE_FIRST_USER = 64,
	TYPE_ATTR = 64,
	TYPE_TRACING_DATA = 66,
	TYPE_BUILD_ID = 67,
	TYPE_FINISHED_ROUND = 68,
	TYPE_AUXTRACE = 71,
	TYPE_THREAD_MAP = 73,
	TYPE_STAT = 76,
	TYPE_EVENT_UPDATE = 78,
	TYPE_FEATURE = 80,
	TYPE_COMPRESSED = 81,
	TYPE_COMPRESSED2 = 83,
	TYPE_SCHEDSTAT_CPU = 85,
	TYPE_SCHEDSTAT_DOMAIN = 86,
	TYPE_LAST_USER = 86,
	TYPE_SIMPLEPERF_KALLSYMS = 32769,
	TYPE_SIMPLEPERF_SPLIT = 32772,
	TYPE_SIMPLEPERF_SPLIT_END = 32773,
	TYPE_SIMPLEPERF_EVENT_ID = 32774,
	TYPE_SIMPLEPERF_TRACING_DATA = 32777,
};

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct cursor body;
};

/* One event's perf_event_attr. */
struct attr {
	struct sampling sampling;
	uint64_t read_format;
	uint64_t branch_sample_type;
	uint64_t intr_regs_mask;
	bool inherit;
	bool overwrites; /* its buffer keeps only the newest records */
	bool sample_id_all;
	bool is_off_cpu;
	char *name; /* the recorded name, or NULL */
	struct event_type
		*event_type; /* created at the first sample, when the metadata is complete */
	struct attr *next_duplicate; /* circular list of the attrs of one software event, or NULL */
	bool delivered;		     /* event_type is in use, and must not change */
};

struct perf_session {
	struct recording *recording;
	GPtrArray *attrs;
	struct idmap attr_by_id;
	GHashTable *build_ids;	      /* path to struct build_id */
	GByteArray *split;	      /* accumulated fragments of a long simpleperf record */
	struct idmap counts;	      /* the last value of each counter that samples read */
	struct idmap lost_counts;     /* the number of lost samples when each was last read */
	uint64_t duplicate_digest;    /* hash of the last sample of an attr with a duplicate */
	struct attr *duplicate_owner; /* the attr to which that sample was assigned */
	struct idmap pid_by_tid;      /* pid + 1 */
	uint64_t dropped[DROPPED_PAYLOAD_COUNT];
	bool has_samples;
	uint64_t lost_in_rings;
	uint64_t lost_by_counters;
	struct record_sink *sink; /* Other threads must call decode_queue_wait() before they modify
				     the members above. */
	struct decode_queue *decode_queue;
	uint64_t offset; /* of the record that is being decoded */

	/* Scratch arrays for the current record. */
	uint64_t addresses[MAX_RECORD_SIZE / 8];
	uint64_t regs[64];
	struct branch branches[MAX_RECORD_SIZE / 24];
};

/* `bytes` holds a whole record, as its header's size gives it. */
static inline struct perf_record perf_record_from_bytes(struct bytes bytes, bool big_endian)
{
	struct perf_record record = { .body = cursor_from_buffer(bytes.data, bytes.size,
								 big_endian) };

	record.type = cursor_read_u32(&record.body);
	record.misc = cursor_read_u16(&record.body);
	cursor_skip(&record.body, 2);
	return record;
}

/* Whether a payload follows the record, outside its size. simpleperf's tracing data is inside. */
static inline bool perf_has_payload(const struct perf_record *record)
{
	return record->type == TYPE_AUXTRACE ||
	       (record->type == TYPE_TRACING_DATA && cursor_get_remaining(&record->body) <= 8);
}

static inline enum context perf_get_context(uint16_t misc)
{
	static const enum context contexts[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = CONTEXT_KERNEL,
		[PERF_RECORD_MISC_USER] = CONTEXT_USER,
		[PERF_RECORD_MISC_HYPERVISOR] = CONTEXT_HYPERVISOR,
		[PERF_RECORD_MISC_GUEST_KERNEL] = CONTEXT_GUEST_KERNEL,
		[PERF_RECORD_MISC_GUEST_USER] = CONTEXT_GUEST_USER,
	};

	return contexts[misc & PERF_RECORD_MISC_CPUMODE_MASK];
}
