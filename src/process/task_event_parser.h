/* Updates the thread table from tracepoints, since ftrace has no COMM or FORK records. */
#pragma once

#include "formats/tracepoint/event_format.h"
#include "process/thread_table.h"

enum task_event_type {
	TASK_EVENT_NONE,
	TASK_EVENT_COMMS,
	TASK_EVENT_FORK,
	TASK_EVENT_EXEC,
	TASK_EVENT_EXIT,
	TASK_EVENT_RENAME,
	TASK_EVENT_TGID,
};

/* The fields of one event type that describe threads. */
struct task_event_parser {
	enum task_event_type type;
	struct {
		const struct field *tid;
		const struct field *name;
	} pairs[2];
	const struct field *clone_flags;
};

struct task_event_parser task_event_parser_from_format(const struct event_format *format);

/* `thread` is the thread that emitted `record`. */
void task_event_parser_apply(const struct task_event_parser *parser, struct thread_table *threads,
			     struct thread *thread, const struct record *record, bool big_endian);
