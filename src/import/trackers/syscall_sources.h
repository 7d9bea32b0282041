/* Selects the event types from which system calls are derived. */
#pragma once

#include "store/read/scan.h"

enum syscall_event {
	SYSCALL_EVENT_ENTER,
	SYSCALL_EVENT_EXIT,
	SYSCALL_EVENT_NATIVE, /* shows only that the thread's latest call was native */
	SYSCALL_EVENT_EXEC,   /* sched_process_exec */
};

/* The columns of the scan. */
enum {
	SYSCALL_COLUMN_NR,
	SYSCALL_COLUMN_VALUE, /* the arguments or the result */
	SYSCALL_COLUMN_STACK, /* only if the type has stacks */
};
enum {
	EXEC_COLUMN_PID,
	EXEC_COLUMN_OLD_PID,
};

/* The tag of a scanned row. */
struct syscall_source {
	const struct stored_type *type;
	enum syscall_event event;
	const char *call_name; /* NULL unless the event is that of a single call */
	bool has_counterpart;  /* the same call's exit, or for an exit its entry, is recorded */
	int64_t type_id;       /* for the caller: its type id, with `call_name` */
};

struct syscall_sources {
	GPtrArray *all;		/* of struct syscall_source */
	GPtrArray *enter_types; /* of struct stored_type, as is exit_types */
	GPtrArray *exit_types;
};

void syscall_sources_init(struct syscall_sources *sources, const struct trace *trace);
void syscall_sources_deinit(struct syscall_sources *sources);

bool syscall_sources_add_to_scan(const struct syscall_sources *sources, struct scan *scan,
				 GError **error);
