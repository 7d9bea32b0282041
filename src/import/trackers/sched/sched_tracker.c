/* Decodes the scheduler's events for state_machine.c. */
#include "import/trackers/sched/sched_tracker.h"

#include "base/cleanup.h"
#include "base/interrupt.h"
#include "import/trackers/sched/coverage_loader.h"
#include "import/trackers/sched/state_machine.h"
#include "model/task_state.h"
#include "store/read/task_index.h"

struct sched_tracker {
	struct sched_coverage coverage;
	struct task_index tasks;
	struct state_machine *machine;
	struct task_states state_letters;
	struct idmap state_names; /* maps prev_state to its letters in `strings` */
	GStringChunk *strings;
	/* By thread index: what the samples before a switch record say about it. */
	struct switch_out *pending_switches;
	size_t next_task; /* the first task whose exec, if it has one, is not processed */
};

struct sched_source {
	const struct stored_type *type;
	const char *const *columns;
	void (*process)(struct sched_tracker *tracker, const struct scan_row *row);
};

/* The columns of sched_switch. A context-switches sample has only the first. */
enum {
	SWITCH_STACK,
	SWITCH_PREV_PID,
	SWITCH_PREV_STATE,
	SWITCH_PREV_PRIO,
	SWITCH_NEXT_PID,
	SWITCH_PREV_COMM,
};

enum {
	SWITCH_RECORD_OUT,
	SWITCH_RECORD_PREEMPTED,
};

/* The columns of a wake-up or a migration. */
enum {
	TARGET_PID,
	TARGET_CPU,
};

static void sched_tracker_deinit(struct sched_tracker *tracker)
{
	state_machine_destroy(tracker->machine);
	sched_coverage_deinit(&tracker->coverage);
	task_index_deinit(&tracker->tasks);
	idmap_deinit(&tracker->state_names);
	g_string_chunk_free(tracker->strings);
	g_free(tracker->pending_switches);
}

static const struct stored_task *find_task(struct sched_tracker *tracker, int32_t tid, int64_t ts)
{
	if (tracker->coverage.has_two_boots)
		return idmap_get_pointer(&tracker->coverage.boot_tasks, (uint32_t)tid);
	return task_index_find(&tracker->tasks, tid, ts);
}

/* Returns the task whose tid is in `column`, or NULL if it is unknown. */
static const struct stored_task *get_field_task(struct sched_tracker *tracker,
						const struct scan_row *row, int column)
{
	const int32_t tid = (int32_t)scan_get_integer(row, column);
	const struct stored_thread *current = row->task->thread;

	if (scan_is_null(row, column))
		return NULL;
	if (current->tid == tid && current->pid != -1 && !tracker->tasks.in_namespace)
		return row->task;
	return find_task(tracker, tid, row->ts);
}

static const char *get_state_name(struct sched_tracker *tracker, int64_t bits)
{
	const char *name = idmap_get_pointer(&tracker->state_names, bits);

	if (!name) {
		const struct task_state state = task_state_from_bits(&tracker->state_letters, bits);

		name = g_string_chunk_insert_const(tracker->strings, state.text);
		idmap_put_pointer(&tracker->state_names, bits, name);
	}
	return name;
}

static struct switch_out decode_switch_out(struct sched_tracker *tracker,
					   const struct scan_row *row)
{
	return (struct switch_out){
		.id = row->id,
		.stack_id = scan_get_integer(row, SWITCH_STACK),
		.state = get_state_name(tracker, scan_get_integer(row, SWITCH_PREV_STATE)),
		.priority = (int32_t)scan_get_integer(row, SWITCH_PREV_PRIO),
		.has_priority = !scan_is_null(row, SWITCH_PREV_PRIO),
	};
}

static struct switch_event switch_event_from_row(const struct sched_tracker *tracker,
						 const struct scan_row *row)
{
	return (struct switch_event){
		.track = sched_coverage_get_track(&tracker->coverage, row->task, row->context.cpu),
		.ts = row->ts,
		.cpu = row->context.cpu,
		.tid = row->task->thread->tid,
		.task = row->task,
	};
}

static void process_sched_switch(struct sched_tracker *tracker, const struct scan_row *row)
{
	struct switch_event event = switch_event_from_row(tracker, row);

	if (event.cpu < 0 || scan_is_null(row, SWITCH_PREV_PID))
		return;
	event.tid = (int32_t)scan_get_integer(row, SWITCH_PREV_PID);
	event.task = get_field_task(tracker, row, SWITCH_PREV_PID);
	event.out = decode_switch_out(tracker, row);
	if (!event.task && tracker->tasks.in_namespace && row->task->thread->tid <= 0) {
		event.task = row->task;
		event.out.is_foreign = event.tid != 0;
		event.out.foreign_comm = scan_get_text(row, SWITCH_PREV_COMM);
	}
	if (event.task)
		state_machine_switch_out(tracker->machine, &event);
	if (scan_is_null(row, SWITCH_NEXT_PID))
		return;
	event.tid = (int32_t)scan_get_integer(row, SWITCH_NEXT_PID);
	event.task = get_field_task(tracker, row, SWITCH_NEXT_PID);
	state_machine_switch_in(tracker->machine, &event);
}

/* Beside switch records, a sched_switch only describes the record that follows it. */
static void process_switch_details(struct sched_tracker *tracker, const struct scan_row *row)
{
	tracker->pending_switches[row->task->thread->index] = decode_switch_out(tracker, row);
}

/* Handles perf's context-switches software event, whose stacks need no privilege. */
static void process_switch_sample(struct sched_tracker *tracker, const struct scan_row *row)
{
	struct switch_out *pending = &tracker->pending_switches[row->task->thread->index];

	if (!pending->stack_id)
		pending->stack_id = scan_get_integer(row, SWITCH_STACK);
}

static void process_switch_record(struct sched_tracker *tracker, const struct scan_row *row)
{
	struct switch_out *pending = &tracker->pending_switches[row->task->thread->index];
	struct switch_event event = switch_event_from_row(tracker, row);

	event.out = *pending;
	*pending = (struct switch_out){ 0 };
	if (!scan_get_integer(row, SWITCH_RECORD_OUT)) {
		state_machine_switch_in(tracker->machine, &event);
		return;
	}
	/* perf reports pid -1 at the last switch of an exiting thread. */
	if (row->task->thread->pid == -1)
		event.task =
			state_machine_get_running_task(tracker->machine, event.track) ?: row->task;
	event.out.id = row->id;
	if (!event.out.state && scan_get_integer(row, SWITCH_RECORD_PREEMPTED))
		event.out.state = "R";
	state_machine_switch_out(tracker->machine, &event);
}

static struct waker decode_waker(const struct scan_row *row)
{
	if (row->context.flags & TRACE_FLAG_NMI)
		return (struct waker){ .context = WAKER_NMI, .cpu = row->context.cpu };
	if (row->context.flags & TRACE_FLAG_HARDIRQ)
		return (struct waker){ .context = WAKER_HARDIRQ, .cpu = row->context.cpu };
	if (row->context.flags & TRACE_FLAG_SOFTIRQ)
		return (struct waker){ .context = WAKER_SOFTIRQ, .cpu = row->context.cpu };
	return (struct waker){ .context = WAKER_TASK,
			       .task = row->task->thread->tid > 0 ? row->task : NULL };
}

static int32_t get_target_cpu(const struct scan_row *row)
{
	const int64_t cpu = scan_get_integer(row, TARGET_CPU);

	if (scan_is_null(row, TARGET_CPU) || cpu < 0 || cpu >= CTX_CPU_MASK)
		return UNKNOWN_ID;
	return (int32_t)cpu;
}

static void process_wakeup(struct sched_tracker *tracker, const struct scan_row *row)
{
	const struct wakeup_event event = {
		.ts = row->ts,
		.task = get_field_task(tracker, row, TARGET_PID),
		.waker = decode_waker(row),
		.is_queued = row->type != tracker->coverage.types.waking,
		.target_cpu = get_target_cpu(row),
	};

	state_machine_wake_thread(tracker->machine, &event);
}

static void process_migration(struct sched_tracker *tracker, const struct scan_row *row)
{
	state_machine_migrate_thread(tracker->machine, get_field_task(tracker, row, TARGET_PID),
				     get_target_cpu(row));
}

/* Processes the execs up to `ts`. The tasks that an exec starts are in order of time. */
static void process_execs(struct sched_tracker *tracker, int64_t ts)
{
	const struct sched_coverage *coverage = &tracker->coverage;

	for (; tracker->next_task < coverage->trace->task_count; tracker->next_task++) {
		const struct stored_task *task = &coverage->trace->tasks[tracker->next_task];

		if (!task->by_exec || !task->start_ts || coverage->has_two_boots)
			continue;
		if (task->start_ts > ts)
			return;

		const int32_t caller_tid =
			(int32_t)idmap_get(&coverage->exec_callers, (uint32_t)task->thread->tid);

		state_machine_exec_task(tracker->machine, task,
					caller_tid ? find_task(tracker, caller_tid, task->start_ts)
						   : NULL);
	}
}

static bool process_rows(struct sched_tracker *tracker, struct scan *scan, struct bulk *bulk,
			 GError **error)
{
	for (const struct scan_row *row; (row = scan_next(scan));) {
		const struct sched_source *source = row->tag;

		if (!sched_coverage_has_buffer(&tracker->coverage, row->context.buffer))
			continue;
		if (tracker->coverage.has_two_boots)
			idmap_put_pointer(&tracker->coverage.boot_tasks,
					  (uint32_t)row->task->thread->tid, row->task);
		process_execs(tracker, row->ts);
		source->process(tracker, row);
		if (!bulk_flush_if_full(bulk, error))
			return false;
		if (!interrupt_check(error))
			return false;
	}
	process_execs(tracker, INT64_MAX);
	state_machine_finish(tracker->machine);
	return scan_finish(scan, error);
}

static bool scan_sources(struct sched_tracker *tracker, struct bulk *bulk, GError **error)
{
	const struct sched_event_types *types = &tracker->coverage.types;
	const char *const *wakeup_columns = SCAN_COLUMNS("f_pid", "f_target_cpu");
	/* A text column prevents read-ahead, and only a foreign thread needs prev_comm. */
	const char *const *switch_columns =
		SCAN_COLUMNS("stack", "f_prev_pid", "f_prev_state", "f_prev_prio", "f_next_pid",
			     tracker->tasks.in_namespace ? "f_prev_comm" : NULL);
	struct sched_source sources[] = {
		{ .type = types->sched_switch,
		  .columns = switch_columns,
		  .process = types->records ? process_switch_details : process_sched_switch },
		{ .type = types->records,
		  .columns = SCAN_COLUMNS("out", "preempted"),
		  .process = process_switch_record },
		{ .type = types->samples,
		  .columns = SCAN_COLUMNS("stack"),
		  .process = process_switch_sample },
		{ .type = types->waking, .columns = wakeup_columns, .process = process_wakeup },
		{ .type = types->wakeup, .columns = wakeup_columns, .process = process_wakeup },
		{ .type = types->wakeup_new, .columns = wakeup_columns, .process = process_wakeup },
		{ .type = types->migration,
		  .columns = SCAN_COLUMNS("f_pid", "f_dest_cpu"),
		  .process = process_migration },
	};
	g_autoptr(Scan) scan = scan_create(tracker->coverage.trace, NULL, error);

	if (!scan)
		return false;
	scan_enable_read_ahead(scan);
	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		if (!sources[i].type)
			continue;
		if (!scan_add(scan, sources[i].type, sources[i].columns, &sources[i], error))
			return false;
	}
	return process_rows(tracker, scan, bulk, error);
}

static bool track_boot(struct state_writer *states, bool is_previous_boot, GError **error)
{
	struct trace *trace = states->writer->trace;
	const struct sched_event_types types = sched_event_types_from_trace(trace);
	CLEANUP(sched_tracker_deinit)
	struct sched_tracker tracker = {
		.coverage = { .trace = trace,
			      .types = types,
			      .is_previous_boot = is_previous_boot },
		.state_letters = task_states_from_format(
			types.sched_switch ? types.sched_switch->format : NULL),
		.strings = g_string_chunk_new(64),
	};

	if (!sched_coverage_load(&tracker.coverage, error))
		return false;
	if (!task_index_init(&tracker.tasks, trace, types.sched_switch, error))
		return false;
	tracker.pending_switches = g_new0(struct switch_out, trace->thread_count);
	tracker.machine = state_machine_create(&tracker.coverage, states);
	return scan_sources(&tracker, states->writer->bulk, error);
}

bool sched_tracker_run(struct interval_writer *writer, GError **error)
{
	struct state_writer states;

	if (!sched_has_switches(writer->trace))
		return true;
	state_writer_init(&states, writer);
	if (writer->trace->boot_maps->len && !track_boot(&states, true, error))
		return false;
	if (!track_boot(&states, false, error))
		return false;
	state_writer_finish_block(&states);
	return true;
}
