/*
 * The columns of the private tables that are read or written a whole row at a time. Each list
 * yields both the COL_* indexes and the column names of the INSERT and SELECT statements, so no
 * code depends on the order of the columns in schema.sql.
 *
 * To add a bulk-written table: create it in schema.sql and in the latest migration, list its
 * columns here with the id first, add its name to schema.c, and give it an entry in id_space.h.
 */
#pragma once

#include "store/db.h"

#define TABLE_MAX_COLUMNS 32

struct table_spec {
	const char *name;
	const char *const *columns; /* NULL-terminated */
};

/* A row for table_insert(), indexed by COL_*. A column without an initializer is NULL. */
struct table_row {
	struct value values[TABLE_MAX_COLUMNS];
};

bool table_insert(sqlite3 *db, const struct table_spec *table, const struct table_row *row,
		  GError **error);

/* Returns a SELECT of all columns, followed by `clauses`. The caller frees it. */
char *table_format_select(const struct table_spec *table, const char *clauses);

/* Returns the comma-separated column names. The caller frees them. */
char *table_join_columns(const struct table_spec *table);

unsigned int table_count_columns(const struct table_spec *table);

/* clang-format off */
#define TABLE_COLUMN_INDEX(index, name) index,
#define TABLE_COLUMN_NAME(index, name) name,
#define DEFINE_TABLE_SPEC(variable, table_name, COLUMNS) \
	static const struct table_spec variable = { \
		.name = (table_name), \
		.columns = (const char *const[]){ COLUMNS(TABLE_COLUMN_NAME) NULL }, \
	}
#define DEFINE_TABLE(variable, table_name, COLUMNS) \
	enum { COLUMNS(TABLE_COLUMN_INDEX) }; \
	DEFINE_TABLE_SPEC(variable, table_name, COLUMNS)

#define TRACE_TABLE_COLUMNS(X) \
	X(COL_TRACE_ID, "id") \
	X(COL_TRACE_NAME, "name") \
	X(COL_TRACE_PATH, "path") \
	X(COL_TRACE_FORMAT, "format") \
	X(COL_TRACE_ARCH, "arch") \
	X(COL_TRACE_KERNEL, "kernel") \
	X(COL_TRACE_CLOCK, "clock") \
	X(COL_TRACE_FIRST_TS, "first_ts") \
	X(COL_TRACE_LAST_TS, "last_ts") \
	X(COL_TRACE_HOSTNAME, "hostname") \
	X(COL_TRACE_TOOL, "tool") \
	X(COL_TRACE_COMMAND, "command") \
	X(COL_TRACE_CPUS, "cpus") \
	X(COL_TRACE_TICKS, "ticks") \
	X(COL_TRACE_TIME_OFFSET, "time_offset") \
	X(COL_TRACE_BIG_ENDIAN, "big_endian") \
	X(COL_TRACE_LONG_SIZE, "long_size") \
	X(COL_TRACE_BUFFERS, "buffers") \
	X(COL_TRACE_PRINTK_FORMATS, "printk_formats") \
	X(COL_TRACE_SIZE, "size") \
	X(COL_TRACE_DIGEST, "digest") \
	X(COL_TRACE_STAMP, "stamp") \
	X(COL_TRACE_KALLSYMS_ID, "kallsyms_id") \
	X(COL_TRACE_KALLSYMS_SOURCE, "kallsyms_source") \
	X(COL_TRACE_KALLSYMS_SHIFT, "kallsyms_shift") \
	X(COL_TRACE_KALLSYMS_MODULES, "kallsyms_modules") \
	X(COL_TRACE_KERNEL_START, "kernel_start") \
	X(COL_TRACE_WALL_CLOCK_OFFSET, "wall_clock_offset") \
	X(COL_TRACE_FEATURES, "features")
DEFINE_TABLE(traces_spec, "_traces", TRACE_TABLE_COLUMNS);

#define LAYOUT_TABLE_COLUMNS(X) \
	X(COL_LAYOUT_ID, "id") \
	X(COL_LAYOUT_ROLE, "role") \
	X(COL_LAYOUT_SYSTEM, "system") \
	X(COL_LAYOUT_EVENT, "event") \
	X(COL_LAYOUT_SAMPLED, "sampled") \
	X(COL_LAYOUT_FAULT, "fault") \
	X(COL_LAYOUT_COLUMNS, "columns") \
	X(COL_LAYOUT_VIEW, "view")
DEFINE_TABLE(layouts_spec, "_tables", LAYOUT_TABLE_COLUMNS);

#define TYPE_TABLE_COLUMNS(X) \
	X(COL_TYPE_ID, "id") \
	X(COL_TYPE_TRACE_ID, "trace_id") \
	X(COL_TYPE_SYSTEM, "system") \
	X(COL_TYPE_NAME, "name") \
	X(COL_TYPE_TABLE_ID, "table_id") \
	X(COL_TYPE_RECORDS, "records") \
	X(COL_TYPE_ROWS, "rows") \
	X(COL_TYPE_STACKS, "stacks") \
	X(COL_TYPE_FORMAT, "format") \
	X(COL_TYPE_ATTR_TYPE, "attr_type") \
	X(COL_TYPE_ATTR_CONFIG, "attr_config") \
	X(COL_TYPE_SAMPLE_TYPE, "sample_type") \
	X(COL_TYPE_PERIOD, "period") \
	X(COL_TYPE_FREQUENCY_MODE, "frequency_mode") \
	X(COL_TYPE_EXCLUDE_USER, "exclude_user") \
	X(COL_TYPE_EXCLUDE_KERNEL, "exclude_kernel") \
	X(COL_TYPE_STARTS_AT_EXEC, "starts_at_exec") \
	X(COL_TYPE_USER_CALLCHAIN, "user_callchain") \
	X(COL_TYPE_LBR_CALL_STACK, "lbr_call_stack") \
	X(COL_TYPE_MAX_STACK, "max_stack") \
	X(COL_TYPE_USER_STACK_SIZE, "user_stack_size")
DEFINE_TABLE(event_types_spec, "_kinds", TYPE_TABLE_COLUMNS);

#define TIME_TABLE_COLUMNS(X) \
	X(COL_TIME_ID, "id") \
	X(COL_TIME_MIN_TS, "min_ts") \
	X(COL_TIME_MAX_TS, "max_ts")
DEFINE_TABLE(times_spec, "_times", TIME_TABLE_COLUMNS);

#define THREAD_TABLE_COLUMNS(X) \
	X(COL_THREAD_ID, "id") \
	X(COL_THREAD_TRACE, "trace") \
	X(COL_THREAD_PID, "pid") \
	X(COL_THREAD_TID, "tid") \
	X(COL_THREAD_COMM, "comm") \
	X(COL_THREAD_PARENT_ID, "parent_id") \
	X(COL_THREAD_START_TS, "start_ts") \
	X(COL_THREAD_EXEC_TS, "exec_ts") \
	X(COL_THREAD_END_TS, "end_ts")
DEFINE_TABLE(threads_spec, "_threads", THREAD_TABLE_COLUMNS);

#define TASK_TABLE_COLUMNS(X) \
	X(COL_TASK_ID, "id") \
	X(COL_TASK_TRACE, "trace") \
	X(COL_TASK_PID, "pid") \
	X(COL_TASK_TID, "tid") \
	X(COL_TASK_COMM, "comm") \
	X(COL_TASK_THREAD_ID, "thread_id") \
	X(COL_TASK_START_TS, "start_ts") \
	X(COL_TASK_BY_EXEC, "by_exec")
DEFINE_TABLE(tasks_spec, "_tasks", TASK_TABLE_COLUMNS);

#define NAME_TABLE_COLUMNS(X) \
	X(COL_NAME_ID, "id") \
	X(COL_NAME_TEXT, "text")
DEFINE_TABLE(names_spec, "_names", NAME_TABLE_COLUMNS);
DEFINE_TABLE_SPEC(interval_names_spec, "_interval_names", NAME_TABLE_COLUMNS);

#define FRAME_TABLE_COLUMNS(X) \
	X(COL_FRAME_ID, "id") \
	X(COL_FRAME_CONTEXT, "context") \
	X(COL_FRAME_IP, "ip") \
	X(COL_FRAME_SYMBOL, "symbol") \
	X(COL_FRAME_DSO, "dso") \
	X(COL_FRAME_BUILD_ID, "build_id") \
	X(COL_FRAME_FILE, "file") \
	X(COL_FRAME_LINE, "line") \
	X(COL_FRAME_INLINED, "inlined") \
	X(COL_FRAME_INFERRED, "inferred")
DEFINE_TABLE(frames_spec, "_frames", FRAME_TABLE_COLUMNS);

#define STACK_TABLE_COLUMNS(X) \
	X(COL_STACK_ID, "id") \
	X(COL_STACK_DEPTH, "depth") \
	X(COL_STACK_TRUSTED, "trusted") \
	X(COL_STACK_ENDING, "ending") \
	X(COL_STACK_NEEDED_BYTES, "needed_bytes") \
	X(COL_STACK_FRAMES, "frames")
DEFINE_TABLE(stacks_spec, "_stacks", STACK_TABLE_COLUMNS);

#define MAPPING_TABLE_COLUMNS(X) \
	X(COL_MAPPING_ID, "id") \
	X(COL_MAPPING_PID, "pid") \
	X(COL_MAPPING_START, "start") \
	X(COL_MAPPING_END, "end") \
	X(COL_MAPPING_OFFSET, "offset") \
	X(COL_MAPPING_EXECUTABLE, "executable") \
	X(COL_MAPPING_PATH, "path") \
	X(COL_MAPPING_BUILD_ID, "build_id") \
	X(COL_MAPPING_FIRST_TS, "first_ts") \
	X(COL_MAPPING_LAST_TS, "last_ts") \
	X(COL_MAPPING_PROTECTION, "protection")
DEFINE_TABLE(mappings_spec, "_mappings", MAPPING_TABLE_COLUMNS);
/* clang-format on */
