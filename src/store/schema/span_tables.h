/* The columns of the tables of spans. See table_spec.h and schema.sql. */
#pragma once

#include "store/schema/table_spec.h"

/* The values of _spans.truncation. */
enum span_truncation {
	SPAN_COMPLETE = 0,
	SPAN_WITHOUT_END = 1,
	SPAN_WITHOUT_BEGIN = 2,
};

/* clang-format off */
#define SPAN_TABLE_COLUMNS(X) \
	X(COL_SPAN_ID, "id") \
	X(COL_SPAN_TS, "ts") \
	X(COL_SPAN_TID, "tid") \
	X(COL_SPAN_CTX, "ctx") \
	X(COL_SPAN_KIND, "kind") \
	X(COL_SPAN_NAME, "name") \
	X(COL_SPAN_DUR, "dur") \
	X(COL_SPAN_TRUNCATION, "truncation") \
	X(COL_SPAN_STACK, "stack") \
	X(COL_SPAN_END_ID, "end_id") \
	X(COL_SPAN_NUMBER, "number") \
	X(COL_SPAN_RESULT, "result")
DEFINE_TABLE(spans_spec, "_spans", SPAN_TABLE_COLUMNS);

#define BLOCK_REQUEST_TABLE_COLUMNS(X) \
	X(COL_REQUEST_ID, "id") \
	X(COL_REQUEST_DEV, "dev") \
	X(COL_REQUEST_SECTOR, "sector") \
	X(COL_REQUEST_BYTES, "bytes") \
	X(COL_REQUEST_RWBS, "rwbs") \
	X(COL_REQUEST_QUEUE_DUR, "queue_dur")
DEFINE_TABLE(block_requests_spec, "_block_requests", BLOCK_REQUEST_TABLE_COLUMNS);

#define SYSCALL_TABLE_COLUMNS(X) \
	X(COL_SYSCALL_ID, "id") \
	X(COL_SYSCALL_TYPE, "type") \
	X(COL_SYSCALL_DUR, "dur") \
	X(COL_SYSCALL_RET, "ret") \
	X(COL_SYSCALL_TS, "ts") \
	X(COL_SYSCALL_TID, "tid") \
	X(COL_SYSCALL_CTX, "ctx") \
	X(COL_SYSCALL_STACK, "stack")
DEFINE_TABLE(syscalls_spec, "_syscalls", SYSCALL_TABLE_COLUMNS);

#define SYSCALL_TYPE_TABLE_COLUMNS(X) \
	X(COL_SYSCALL_TYPE_ID, "id") \
	X(COL_SYSCALL_TYPE_NAME, "name") \
	X(COL_SYSCALL_TYPE_NR, "nr")
DEFINE_TABLE(syscall_types_spec, "_syscall_types", SYSCALL_TYPE_TABLE_COLUMNS);
/* clang-format on */
