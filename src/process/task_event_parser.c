#include "process/task_event_parser.h"

#define CLONE_THREAD_FLAG 0x10000
#define COMM_MAX 15

/*
 * Listed explicitly: in sched_process_wait, for example, `comm` and `pid` refer to different
 * threads.
 */
static const struct {
	const char *system, *event;
	enum task_event_type type;
	const char *fields[2][2]; /* pairs of tid field and comm field */
} task_events[] = {
	{ "sched",
	  "sched_switch",
	  TASK_EVENT_COMMS,
	  { { "prev_pid", "prev_comm" }, { "next_pid", "next_comm" } } },
	{ "sched", "sched_waking", TASK_EVENT_COMMS, { { "pid", "comm" } } },
	{ "sched", "sched_wakeup", TASK_EVENT_COMMS, { { "pid", "comm" } } },
	{ "sched", "sched_wakeup_new", TASK_EVENT_COMMS, { { "pid", "comm" } } },
	{ "sched", "sched_migrate_task", TASK_EVENT_COMMS, { { "pid", "comm" } } },
	{ "sched", "sched_stat_runtime", TASK_EVENT_COMMS, { { "pid", "comm" } } },
	{ "sched", "sched_prepare_exec", TASK_EVENT_COMMS, { { "pid", "comm" } } },
	{ "sched", "sched_process_exit", TASK_EVENT_EXIT, { { "pid", "comm" } } },
	{ "sched",
	  "sched_process_fork",
	  TASK_EVENT_FORK,
	  { { "child_pid", "child_comm" }, { "parent_pid", "parent_comm" } } },
	{ "task", "task_newtask", TASK_EVENT_FORK, { { "pid", "comm" } } },
	{ "sched", "sched_process_exec", TASK_EVENT_EXEC, { { "pid", "filename" } } },
	{ "task",
	  "task_rename",
	  TASK_EVENT_RENAME,
	  { { "pid", "oldcomm" }, { "pid", "newcomm" } } },
	{ "ftrace", "user_stack", TASK_EVENT_TGID, { { "tgid", "" } } },
};

struct task_event_parser task_event_parser_from_format(const struct event_format *format)
{
	struct task_event_parser parser = { TASK_EVENT_NONE };

	for (size_t i = 0; format && i < G_N_ELEMENTS(task_events); i++) {
		if (strcmp(task_events[i].system, format->system) != 0 ||
		    strcmp(task_events[i].event, format->name) != 0)
			continue;
		parser.type = task_events[i].type;
		parser.clone_flags = event_format_find_field(format, "clone_flags", FIELD_INTEGER);
		for (size_t j = 0; j < 2 && task_events[i].fields[j][0]; j++) {
			parser.pairs[j].tid = event_format_find_field(
				format, task_events[i].fields[j][0], FIELD_INTEGER);
			parser.pairs[j].name = event_format_find_field(
				format, task_events[i].fields[j][1], FIELD_TEXT);
		}
	}
	return parser;
}

struct tid_comm {
	int32_t tid; /* UNKNOWN_ID if the record has none */
	struct bytes name;
};

static struct tid_comm read_tid_comm(const struct task_event_parser *parser, size_t index,
				     struct bytes raw, bool big_endian)
{
	const struct field *name = parser->pairs[index].name;

	return (struct tid_comm){
		(int32_t)field_get_integer(parser->pairs[index].tid, raw, big_endian, UNKNOWN_ID),
		name ? field_get_text(name, raw, big_endian) : (struct bytes){ 0 }
	};
}

static void confirm_comm(struct thread_table *threads, struct tid_comm pair, uint64_t ts)
{
	if (pair.tid > 0 && pair.name.data)
		thread_table_confirm_comm(
			threads, thread_table_find_or_create(threads, UNKNOWN_ID, pair.tid),
			pair.name, ts);
}

/* task_newtask and sched_process_fork both report the same fork. `clone_flags` is -1 if unknown. */
static void apply_fork(struct thread_table *threads, struct thread *parent, int32_t tid,
		       int64_t clone_flags, uint64_t ts)
{
	struct thread *child = idmap_get_pointer(&threads->by_tid, (uint32_t)tid);

	if (tid <= 0)
		return;
	if (!child || child->parent != parent || child->has_run || child->end_ts)
		child = thread_table_fork(threads, parent, UNKNOWN_ID, tid, ts);
	if (clone_flags >= 0 && clone_flags & CLONE_THREAD_FLAG)
		child->pid = parent->pid;
	else if (clone_flags >= 0)
		*child->pid = tid;
}

/* exec sets comm to the basename of `path`, and makes the calling thread the group leader. */
static void apply_exec(struct thread_table *threads, struct thread *thread, struct bytes path,
		       uint64_t ts)
{
	const uint8_t *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
	const size_t skipped = slash ? (size_t)(slash + 1 - path.data) : 0;

	*thread->pid = thread->tid;
	if (path.size > skipped)
		thread_table_exec(
			threads, thread,
			(struct bytes){ path.data + skipped, MIN(path.size - skipped, COMM_MAX) },
			ts);
}

void task_event_parser_apply(const struct task_event_parser *parser, struct thread_table *threads,
			     struct thread *thread, const struct record *record, bool big_endian)
{
	const struct bytes raw = record->event.raw;
	struct tid_comm first = read_tid_comm(parser, 0, raw, big_endian);
	const struct tid_comm second = read_tid_comm(parser, 1, raw, big_endian);

	switch (parser->type) {
	case TASK_EVENT_TGID:
		if (first.tid > 0)
			*thread->pid = first.tid;
		return;
	case TASK_EVENT_EXEC:
		apply_exec(threads, thread, first.name, record->ts);
		return;
	case TASK_EVENT_RENAME: /* some kernel versions omit the pid field */
		first.tid = first.tid == UNKNOWN_ID ? thread->tid : first.tid;
		confirm_comm(threads, first, record->ts);
		confirm_comm(threads, (struct tid_comm){ first.tid, second.name }, record->ts);
		return;
	case TASK_EVENT_FORK:
		confirm_comm(threads, second, record->ts);
		apply_fork(threads, thread, first.tid,
			   field_get_integer(parser->clone_flags, raw, big_endian, -1), record->ts);
		break;
	case TASK_EVENT_EXIT:
		thread->end_ts = record->ts;
		break;
	default:
		confirm_comm(threads, second, record->ts);
	}
	confirm_comm(threads, first, record->ts);
}
