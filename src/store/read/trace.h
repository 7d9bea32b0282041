/* Read access to a stored trace: its metadata, event types and threads. */
#pragma once

#include "formats/boot_map.h"
#include "formats/kallsyms.h"
#include "formats/recording.h"
#include "model/diagnostics.h"
#include "store/schema/id_space.h"
#include "store/schema/layout.h"

/* An event type, or a trace's calls, switches or losses. */
struct stored_type {
	enum table_role role;
	const struct layout *layout; /* NULL for records that became calls or stacks */
	const char *system;	     /* NULL unless a tracepoint */
	const char *name;	     /* "call", "switch" or "loss" for those roles */
	const char *format;	     /* the text of its format file, or NULL */
	uint64_t records;
	uint64_t rows;
	uint64_t stacks; /* number of rows with a stack */
	bool sampled;	 /* recorded by perf; `sampling` is then valid */
	struct sampling sampling;
};

/* Unknown ids are UNKNOWN_ID, and unknown times 0. */
struct stored_thread {
	uint32_t index; /* in trace.threads */
	int32_t pid;
	int32_t tid;
	const char *comm; /* the thread's last comm; may be NULL */
	const struct stored_thread *parent;
	int64_t start_ts;
	int64_t exec_ts; /* of its last exec */
	int64_t end_ts;
};

/* Besides UNKNOWN_ID, perf gives -1 to a thread that is exiting or outside its PID namespace. */
static inline bool stored_thread_has_process(const struct stored_thread *thread)
{
	return thread->pid >= 0;
}

/* A period in which a thread has one comm. */
struct stored_task {
	uint32_t index; /* in trace.tasks */
	const struct stored_thread *thread;
	const char *comm; /* may be NULL */
	int64_t start_ts;
	bool by_exec;
};

struct trace {
	sqlite3 *db; /* borrowed */
	int64_t id;
	const char *name;
	const char *format; /* the reader's name, for display only */

	/* These are as in struct recording, and the strings may be NULL. */
	const char *path, *machine, *kernel, *clock, *hostname, *tool, *command, *printk_text;
	uint32_t features;
	uint32_t cpus;
	bool ticks;
	int64_t time_offset;
	bool has_wall_clock;
	int64_t wall_clock_offset;
	bool big_endian;
	uint8_t long_size;

	int64_t first_ts; /* 0 if no event has a timestamp */
	int64_t last_ts;
	uint64_t size;
	const char *digest, *stamp;
	const char *kallsyms_source; /* NULL without kernel symbols */
	uint64_t kernel_start;	     /* equal within one boot; 0 if unknown */
	struct id_range ranges[SPACE_COUNT];
	GPtrArray *types;   /* of struct stored_type */
	GPtrArray *buffers; /* buffer names; NULL for the top-level buffer */
	struct diagnostics diagnostics;
	struct ksyms_relocation placement; /* of trace_load_kallsyms() */
	GPtrArray *boot_maps;		   /* as returned by boot_maps_load() */

	/* Set by analysis/events/trace_ksyms.c, and destroyed by trace_close(). */
	void *symbol_cache;
	GDestroyNotify destroy_symbol_cache;

	/* Filled by trace_load_threads(). */
	struct stored_thread *threads;
	size_t thread_count;
	struct stored_task *tasks;
	size_t task_count;

	/* Private. */
	GStringChunk *strings;
	GPtrArray *layouts;
	int64_t kallsyms_id; /* 0 unless the kallsyms is usable */
};

/* The names of all traces, oldest first. */
GPtrArray *trace_list_names(sqlite3 *db, GError **error);

/* Sets `*id` to the id of the trace `name`, or to 0 if there is none. */
bool trace_find(sqlite3 *db, const char *name, int64_t *id, GError **error);

/* If there is no trace `name`, the error suggests similar names. */
struct trace *trace_open(sqlite3 *db, const char *name, GError **error);
void trace_close(struct trace *trace);

typedef struct trace Trace;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_close)

/* Loads `threads` and `tasks`. Later calls do nothing. */
bool trace_load_threads(struct trace *trace, GError **error);

/* Returns the loaded task with this id of _tasks, or NULL if the trace has none. */
static inline const struct stored_task *trace_find_task_by_id(const struct trace *trace, int64_t id)
{
	const uint64_t index = (uint64_t)id - (uint64_t)trace->ranges[SPACE_TASKS].first;

	return index < trace->task_count ? &trace->tasks[index] : NULL;
}

/* Reads the kallsyms saved at import, which is empty if none was usable. The caller destroys it. */
struct kallsyms *trace_load_kallsyms(const struct trace *trace, GError **error);

/* Translates the addresses of a buffer to those of the kallsyms; NULL if they are the same. */
const struct boot_map *trace_get_boot_map(const struct trace *trace, uint8_t buffer);

/* Returns the first type with `role` and `name`, or NULL. A NULL `name` matches any. */
const struct stored_type *trace_find_type(const struct trace *trace, enum table_role role,
					  const char *name);

/* Returns the total number of rows of the types with `role`. */
uint64_t trace_count_rows(const struct trace *trace, enum table_role role);

/* Prepares `sql` with ?1 and ?2 bound to the trace's first and last id in `space`. */
sqlite3_stmt *trace_prepare(const struct trace *trace, enum id_space space, const char *sql,
			    GError **error);

/* Selects the trace's rows of the table of `space`, with COL_* columns. ?1 is the first id. */
sqlite3_stmt *trace_select_rows(const struct trace *trace, enum id_space space, GError **error);

/* Sets `error` for inconsistent stored values, and returns false. */
bool trace_fail_damaged(const struct trace *trace, GError **error);

static inline bool trace_has_feature(const struct trace *trace, enum trace_feature feature)
{
	return trace->features & feature;
}

/* Returns NULL for the top-level buffer. */
static inline const char *trace_get_buffer_name(const struct trace *trace, uint8_t buffer)
{
	return buffer < trace->buffers->len ? trace->buffers->pdata[buffer] : NULL;
}

/* Converts a pid, tid or CPU number; UNKNOWN_ID becomes NULL. */
static inline struct value value_from_id(int32_t id)
{
	return value_integer_or_null(id != UNKNOWN_ID, id);
}

/* Returns the unit for a column of the trace's timestamps. */
static inline enum column_unit trace_get_time_unit(const struct trace *trace)
{
	return trace->ticks ? UNIT_PLAIN : UNIT_TIMESTAMP;
}
