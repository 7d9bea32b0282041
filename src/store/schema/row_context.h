/*
 * SQLite's insert cost depends on the number of columns, not on their size, so a row's context is
 * packed into one integer, `ctx`. From the most significant bit: the duplicate flag, the task id,
 * the buffer, the CPU plus one, and the kernel's flags and preempt count. A duplicate records the
 * same occurrence as an earlier row (see duplicate_tracker.h). Its flag is the sign bit, so `ctx >=
 * 0` excludes duplicates.
 */
#pragma once

#include "model/record.h"

#define CTX_TASK_SHIFT 38
#define CTX_BUFFER_SHIFT 30
#define CTX_CPU_SHIFT 16
#define CTX_CPU_MASK 16383
#define MAX_TASK_ID 0x1ffffff
#define CTX_DUPLICATE_BIT INT64_MIN

/* SQL expressions that extract the fields. %s stands for the ctx column. */
#define CTX_TASK_ID "(%s >> " G_STRINGIFY(CTX_TASK_SHIFT) " & " G_STRINGIFY(MAX_TASK_ID) ")"
#define CTX_TASK(column) "(SELECT " column " FROM _tasks WHERE id = " CTX_TASK_ID ")"
#define CTX_DUPLICATE "CAST(%s < 0 AS INTEGER)"
/* The CAST gives the column an affinity: a view table cannot declare a column without one. */
#define CTX_CPU                                                                                    \
	"CAST(nullif(%s >> " G_STRINGIFY(CTX_CPU_SHIFT) " & " G_STRINGIFY(                         \
		CTX_CPU_MASK) ", 0) - 1 AS INTEGER)"
#define CTX_BUFFER                                                                                 \
	"(SELECT json_extract(buffers, '$[' || (%s >> " G_STRINGIFY(                               \
		CTX_BUFFER_SHIFT) " & 255) || ']') FROM _traces WHERE name = " CTX_TASK("trace") ")"
#define CTX_FLAGS "(%s >> 8 & 255)"
#define CTX_PREEMPT_COUNT "(%s & 255)"

/* Bits of a tracepoint's common_flags. */
#define TRACE_FLAG_HARDIRQ 0x08
#define TRACE_FLAG_SOFTIRQ 0x10
#define TRACE_FLAG_NMI 0x40
#define TRACE_FLAGS_IRQ (TRACE_FLAG_HARDIRQ | TRACE_FLAG_SOFTIRQ | TRACE_FLAG_NMI)

struct row_context {
	uint32_t task_id;
	int32_t cpu; /* or UNKNOWN_ID */
	uint8_t buffer;
	uint8_t flags;
	uint8_t preempt_count;
	bool duplicate;
};

static inline int64_t row_context_pack(struct row_context context)
{
	const uint64_t cpu = context.cpu < 0 ? 0 : (uint64_t)context.cpu + 1;

	return (int64_t)((uint64_t)context.duplicate << 63 |
			 (uint64_t)context.task_id << CTX_TASK_SHIFT |
			 (uint64_t)context.buffer << CTX_BUFFER_SHIFT | cpu << CTX_CPU_SHIFT |
			 (uint64_t)context.flags << 8 | context.preempt_count);
}

static inline struct row_context row_context_unpack(int64_t packed)
{
	const uint64_t ctx = (uint64_t)packed;
	const int32_t cpu = (int32_t)(ctx >> CTX_CPU_SHIFT & CTX_CPU_MASK);

	return (struct row_context){
		.task_id = (uint32_t)(ctx >> CTX_TASK_SHIFT & MAX_TASK_ID),
		.cpu = cpu ? cpu - 1 : UNKNOWN_ID,
		.buffer = (uint8_t)(ctx >> CTX_BUFFER_SHIFT),
		.flags = (uint8_t)(ctx >> 8),
		.preempt_count = (uint8_t)ctx,
		.duplicate = packed < 0,
	};
}
