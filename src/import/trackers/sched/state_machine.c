#include "import/trackers/sched/state_machine.h"

#include "import/trackers/sched/off_cpu_period.h"
#include "model/task_state.h"

/* perf can record one wake-up twice, for the waker and the wakee, within this many nanoseconds. */
#define MAX_DUPLICATE_DELAY 1000000

/* The current run of a track. */
struct current_run {
	bool is_active;
	bool has_history;		/* the track has had a switch, at `since` */
	const struct stored_task *task; /* may be NULL */
	int32_t tid;
	int32_t cpu;
	int64_t since;
	uint8_t truncation; /* of its start */
};

struct tracked_thread {
	struct current_run *run; /* NULL unless the thread is running */
	struct off_cpu_period off_cpu;
	int64_t last_switch_ts; /* or a later time, if that switch is missing */
	/* Of a sched_waking that came before the thread had left its CPU. */
	struct waker early_waker;
};

struct state_machine {
	const struct sched_coverage *coverage;
	struct state_writer *writer;
	struct current_run *runs;	/* by track */
	struct tracked_thread *threads; /* by thread index */
	bool has_unrecorded_cpus;	/* an event named a CPU whose switches are not recorded */
};

struct state_machine *state_machine_create(const struct sched_coverage *coverage,
					   struct state_writer *writer)
{
	struct state_machine *machine = g_new(struct state_machine, 1);

	*machine = (struct state_machine){
		.coverage = coverage,
		.writer = writer,
		.runs = g_new0(struct current_run, coverage->track_count),
		.threads = g_new0(struct tracked_thread, coverage->trace->thread_count),
	};
	return machine;
}

void state_machine_destroy(struct state_machine *machine)
{
	if (!machine)
		return;
	g_free(machine->runs);
	g_free(machine->threads);
	g_free(machine);
}

/* Returns NULL for an unknown thread, and for the idle task, which runs on many CPUs at once. */
static struct tracked_thread *get_thread(const struct state_machine *machine,
					 const struct stored_task *task)
{
	return task && task->thread->tid > 0 ? &machine->threads[task->thread->index] : NULL;
}

/* Whether the trace has the events that end the sleeps and waits of `task`. */
static bool can_track_off_cpu(const struct state_machine *machine, const struct stored_task *task)
{
	return sched_has_off_cpu_states(machine->coverage->trace) &&
	       sched_coverage_has_tid(machine->coverage, task->thread->tid);
}

static void end_off_cpu_period(struct state_machine *machine, struct tracked_thread *thread,
			       int64_t ts, uint8_t truncation)
{
	off_cpu_period_end(&thread->off_cpu, machine->coverage, machine->writer, ts, truncation);
}

static bool find_track_losses(const struct state_machine *machine, const struct current_run *run,
			      int64_t from, int64_t to, struct time_window *extent)
{
	const size_t track = run - machine->runs;

	return loss_intervals_find_extent(sched_coverage_get_losses(machine->coverage, track), from,
					  to, extent);
}

static void write_run(struct state_machine *machine, struct state_interval interval)
{
	if (!interval.task)
		return;

	const int32_t tid = interval.task->thread->tid;

	/* A pid filter hides the switches between untraced threads, and between them and idle. */
	if (!sched_coverage_has_tid(machine->coverage, tid) && (interval.truncation || !tid)) {
		interval.from = interval.to;
		interval.truncation = TRUNCATED_BY_MISSING_SWITCH;
	}
	state_writer_add_interval(machine->writer, &interval);
}

static void deactivate_run(struct state_machine *machine, struct current_run *run)
{
	struct tracked_thread *thread = get_thread(machine, run->task);

	if (thread && thread->run == run)
		thread->run = NULL;
	run->is_active = false;
}

/* Ends `run` without a switch-out. `truncation` is as for off_cpu_period_end(). */
static void end_run(struct state_machine *machine, struct current_run *run, int64_t ts,
		    uint8_t truncation)
{
	struct time_window loss;

	if (!run || !run->is_active)
		return;
	if (find_track_losses(machine, run, run->since, ts, &loss)) {
		ts = MAX(run->since, loss.from);
		truncation = TRUNCATED_BY_LOSS;
	} else if (truncation == TRUNCATED_BY_MISSING_SWITCH) {
		ts = run->since;
	}
	write_run(machine, (struct state_interval){ .state = STATE_RUNNING,
						    .task = run->task,
						    .cpu = run->cpu,
						    .from = run->since,
						    .to = ts,
						    .truncation = run->truncation | truncation });
	deactivate_run(machine, run);
}

/* perf migrates itself to each CPU in turn to stop the recording there. */
static bool is_last_run_of_cpu(const struct state_machine *machine, const struct current_run *run)
{
	const struct track_coverage *track = &machine->coverage->tracks[run - machine->runs];
	struct time_window loss;

	return run->since == track->last_switch_ts &&
	       !find_track_losses(machine, run, run->since, INT64_MAX, &loss);
}

/* `event` shows its thread on a CPU without a switch-in: ends the intervals that contradict it. */
static void end_contradicted_intervals(struct state_machine *machine,
				       const struct switch_event *event)
{
	struct tracked_thread *thread = get_thread(machine, event->task);

	end_run(machine, &machine->runs[event->track], event->ts, TRUNCATED_BY_MISSING_SWITCH);
	if (!thread)
		return;
	if (thread->run && is_last_run_of_cpu(machine, thread->run))
		end_run(machine, thread->run, thread->run->since, TRUNCATED_BY_BOUNDARY);
	end_run(machine, thread->run, event->ts, TRUNCATED_BY_MISSING_SWITCH);
	/* A thread can be woken while it runs, so a wake-up alone contradicts nothing. */
	if (!thread->off_cpu.first.task)
		thread->off_cpu = (struct off_cpu_period){ 0 };
	end_off_cpu_period(machine, thread, event->ts, TRUNCATED_BY_MISSING_SWITCH);
}

static void begin_run(struct state_machine *machine, const struct switch_event *event,
		      int64_t since, uint8_t truncation)
{
	struct current_run *run = &machine->runs[event->track];
	struct tracked_thread *thread = get_thread(machine, event->task);

	*run = (struct current_run){
		.is_active = true,
		.has_history = true,
		.task = event->task,
		.tid = event->tid,
		.cpu = event->cpu,
		.since = since,
		.truncation = truncation,
	};
	if (thread) {
		thread->run = run;
		thread->last_switch_ts = since;
	}
}

/* Returns the earliest time at which `task` can have been running in a recorded run. */
static int64_t get_earliest_start(const struct state_machine *machine,
				  const struct stored_task *task)
{
	const struct sched_coverage *coverage = machine->coverage;
	/* An import with --comm excludes the switches under an earlier name. */
	const int64_t start_ts = trace_has_feature(coverage->trace, TRACE_FILTERED_THREADS)
					 ? task->start_ts
					 : task->thread->start_ts;

	return MAX(coverage->extent.from, start_ts);
}

/* Begins the run that `event` implies: since the last loss, or since the start of the trace. */
static void begin_truncated_run(struct state_machine *machine, const struct switch_event *event)
{
	const struct current_run *run = &machine->runs[event->track];
	struct tracked_thread *thread = get_thread(machine, event->task);
	int64_t since = run->has_history ? run->since : get_earliest_start(machine, event->task);
	uint8_t truncation = TRUNCATED_BY_BOUNDARY;
	struct time_window loss;

	if (find_track_losses(machine, run, since, event->ts, &loss)) {
		since = loss.to;
		truncation = TRUNCATED_BY_LOSS;
	} else if (run->has_history || machine->coverage->lacks_switch_ins) {
		since = event->ts;
		truncation = TRUNCATED_BY_MISSING_SWITCH;
	}
	/* The thread was elsewhere after `since`. */
	if (thread && thread->last_switch_ts > since)
		since = event->ts;
	/* The recording of this CPU began later than that of the thread's previous one. */
	if (thread && thread->off_cpu.first.task && truncation == TRUNCATED_BY_BOUNDARY)
		end_off_cpu_period(machine, thread,
				   MAX(thread->off_cpu.first.from, thread->off_cpu.wait.from),
				   truncation);
	end_contradicted_intervals(machine, event);
	begin_run(machine, event, MIN(since, event->ts), truncation);
}

/* The thread of `run` calls exec, and continues from `ts` as the group leader `leader`. */
static void transfer_run(struct state_machine *machine, struct current_run *run,
			 const struct stored_task *leader, int64_t ts)
{
	const struct switch_event event = {
		.track = sched_coverage_get_track(machine->coverage, leader, run->cpu),
		.ts = ts,
		.cpu = run->cpu,
		.tid = run->tid == run->task->thread->tid ? leader->thread->tid : run->tid,
		.task = leader,
	};
	struct time_window loss;

	if (find_track_losses(machine, run, run->since, ts, &loss))
		return;
	end_run(machine, run, ts, 0);
	end_contradicted_intervals(machine, &event);
	begin_run(machine, &event, ts, 0);
}

static bool is_run_continuous(const struct state_machine *machine, const struct current_run *run,
			      const struct switch_event *event)
{
	struct time_window loss;

	if (!run->is_active || run->since > event->ts ||
	    find_track_losses(machine, run, run->since, event->ts, &loss))
		return false;
	return run->tid == event->tid || (run->task && run->task == event->task);
}

static bool is_last_switch(const struct switch_out *out)
{
	return out->state && task_state_is_dead(out->state);
}

void state_machine_switch_out(struct state_machine *machine, const struct switch_event *event)
{
	struct current_run *run = &machine->runs[event->track];
	struct tracked_thread *thread = get_thread(machine, event->task);

	/* The kernel exchanges the tids some time before it reports the exec. */
	if (run->is_active && run->task &&
	    sched_coverage_is_exec_pair(machine->coverage, run->tid, event->tid))
		transfer_run(machine, run, event->task, event->ts);
	if (!is_run_continuous(machine, run, event))
		begin_truncated_run(machine, event);

	const struct state_interval interval = {
		.state = STATE_RUNNING,
		.task = event->task,
		.cpu = event->cpu,
		.from = run->since,
		.to = event->ts,
		.truncation = run->truncation,
		.switch_out = event->out,
	};

	write_run(machine, interval);
	deactivate_run(machine, run);
	run->since = event->ts;
	if (!thread)
		return;
	thread->last_switch_ts = event->ts;
	if (!is_last_switch(&event->out) && can_track_off_cpu(machine, event->task))
		off_cpu_period_begin(&thread->off_cpu, &interval);
}

void state_machine_switch_in(struct state_machine *machine, const struct switch_event *event)
{
	struct tracked_thread *thread = get_thread(machine, event->task);

	if (thread) {
		off_cpu_period_set_cpu(&thread->off_cpu, event->cpu);
		end_off_cpu_period(machine, thread, event->ts, 0);
		thread->early_waker = (struct waker){ 0 };
	}
	end_contradicted_intervals(machine, event);
	begin_run(machine, event, event->ts, 0);
}

static bool is_unrecorded_cpu(const struct state_machine *machine, int32_t cpu)
{
	return cpu != UNKNOWN_ID && !sched_coverage_has_cpu(machine->coverage, cpu);
}

void state_machine_migrate_thread(struct state_machine *machine, const struct stored_task *task,
				  int32_t cpu)
{
	struct tracked_thread *thread = get_thread(machine, task);

	if (!thread || thread->run)
		return;
	if (is_unrecorded_cpu(machine, cpu)) {
		thread->off_cpu.left_coverage = true;
		machine->has_unrecorded_cpus = true;
	} else {
		off_cpu_period_set_cpu(&thread->off_cpu, cpu);
	}
}

/* Whether `event` shows that the thread ran, unrecorded, since `period` began or was woken. */
static bool implies_unrecorded_run(const struct state_machine *machine,
				   const struct off_cpu_period *period,
				   const struct wakeup_event *event)
{
	if (!event->is_queued && is_unrecorded_cpu(machine, event->target_cpu))
		return true;
	return period->wait.task && (period->is_queued || !event->is_queued) &&
	       (uint64_t)event->ts - period->last_wake_ts > MAX_DUPLICATE_DELAY;
}

/* sched_wakeup can fire on the target CPU, so only sched_waking is sure to name the waker. */
static void begin_wait(struct tracked_thread *thread, const struct wakeup_event *event)
{
	const bool has_early_waker = event->is_queued && thread->early_waker.context;

	thread->off_cpu.wait = (struct state_interval){
		.state = STATE_RUNNABLE,
		.task = event->task,
		.cpu = UNKNOWN_ID,
		.from = event->ts,
		.waker = has_early_waker ? thread->early_waker : event->waker,
	};
	thread->early_waker = (struct waker){ 0 };
}

/* Whether `thread` is running at `ts`. After a loss, its switch-out may be missing. */
static bool is_running(struct state_machine *machine, struct tracked_thread *thread, int64_t ts)
{
	struct time_window loss;

	return thread->run &&
	       !find_track_losses(machine, thread->run, thread->run->since, ts, &loss);
}

void state_machine_wake_thread(struct state_machine *machine, const struct wakeup_event *event)
{
	struct tracked_thread *thread = get_thread(machine, event->task);

	if (!thread || !can_track_off_cpu(machine, event->task))
		return;
	if (is_running(machine, thread, event->ts)) {
		thread->early_waker = event->is_queued ? (struct waker){ 0 } : event->waker;
		return;
	}
	end_run(machine, thread->run, event->ts, TRUNCATED_BY_LOSS);

	struct off_cpu_period *period = &thread->off_cpu;

	if (implies_unrecorded_run(machine, period, event)) {
		end_off_cpu_period(machine, thread, event->ts, TRUNCATED_BY_MISSING_SWITCH);
		thread->last_switch_ts = event->ts;
	}
	period->last_wake_ts = event->ts;
	if (period->is_queued)
		return;
	if (!period->wait.task)
		begin_wait(thread, event);
	if (event->is_queued) {
		period->wait.from = event->ts;
		period->is_queued = true;
		period->left_coverage &= period->first.state == STATE_PREEMPTED;
	}
	if (event->is_queued || period->first.state != STATE_PREEMPTED)
		state_machine_migrate_thread(machine, event->task, event->target_cpu);
}

void state_machine_exec_task(struct state_machine *machine, const struct stored_task *task,
			     const struct stored_task *caller)
{
	const struct sched_coverage *coverage = machine->coverage;
	struct tracked_thread *thread = get_thread(machine, task);
	const struct tracked_thread *calling_thread = get_thread(machine, caller);

	if (!thread)
		return;
	if (calling_thread && calling_thread->run && (coverage->is_per_thread || !thread->run)) {
		transfer_run(machine, calling_thread->run, task, task->start_ts);
	} else if (thread->run) {
		thread->run->task = task;
	} else if (coverage->is_per_thread && !thread->last_switch_ts &&
		   !trace_has_feature(coverage->trace, TRACE_FILTERED)) {
		/* perf starts to follow a command at its exec, so that run has no switch-in. */
		const struct switch_event event = { .track = task->thread->index,
						    .cpu = UNKNOWN_ID,
						    .tid = task->thread->tid,
						    .task = task };

		begin_run(machine, &event, task->start_ts, 0);
	}
}

const struct stored_task *state_machine_get_running_task(const struct state_machine *machine,
							 size_t track)
{
	return machine->runs[track].is_active ? machine->runs[track].task : NULL;
}

/* After an exec from another thread, the leader's tid outlives its exit. */
static bool has_exited(const struct stored_thread *thread)
{
	return thread->end_ts && thread->end_ts >= thread->exec_ts;
}

/* Whether a later switch of `task` would be in the trace. */
static bool is_recorded_to_end(const struct state_machine *machine, const struct stored_task *task)
{
	const struct sched_coverage *coverage = machine->coverage;

	return !coverage->lacks_switch_ins &&
	       (!trace_has_feature(coverage->trace, TRACE_FILTERED_THREADS) ||
		!g_strcmp0(task->comm, task->thread->comm));
}

static void begin_run_without_switches(struct state_machine *machine, size_t index)
{
	const struct track_coverage *track = &machine->coverage->tracks[index];
	const struct tracked_thread *thread = get_thread(machine, track->first_task);

	if (!track->first_task || track->has_several_threads || machine->runs[index].has_history ||
	    (thread && thread->last_switch_ts))
		return;
	begin_truncated_run(
		machine,
		&(struct switch_event){
			.track = index,
			.ts = track->first_event_ts,
			.cpu = machine->coverage->is_per_thread ? UNKNOWN_ID : (int32_t)index - 1,
			.tid = track->first_task->thread->tid,
			.task = track->first_task,
		});
}

static void finish_run(struct state_machine *machine, struct current_run *run)
{
	const struct sched_coverage *coverage = machine->coverage;

	if (!run->is_active || !run->task)
		return;

	const struct stored_thread *thread = run->task->thread;
	const bool exits = has_exited(thread) && thread->end_ts >= run->since;

	/* Per-thread records stop at the thread's exit, so its last run has no switch-out. */
	if (exits && coverage->is_per_thread && !trace_has_feature(coverage->trace, TRACE_FILTERED))
		end_run(machine, run, thread->end_ts, 0);
	else if (is_recorded_to_end(machine, run->task))
		end_run(machine, run, MIN(coverage->extent.to, exits ? thread->end_ts : INT64_MAX),
			TRUNCATED_BY_BOUNDARY);
}

static void finish_off_cpu_period(struct state_machine *machine, struct tracked_thread *thread)
{
	const struct off_cpu_period *period = &thread->off_cpu;
	const struct stored_task *task = period->wait.task ?: period->first.task;
	const int64_t end_ts = machine->coverage->extent.to;

	if (!task)
		return;

	const bool is_waiting = period->wait.task || period->first.state == STATE_PREEMPTED;
	const bool has_exit = has_exited(task->thread) && task->thread->end_ts <= end_ts;

	/* A switch record has no state that would mark the last switch of a thread. */
	if (has_exit && !is_waiting && task->thread->end_ts <= period->first.from)
		return;
	/* A wake-up on an unrecorded CPU leaves no event. */
	if (!is_recorded_to_end(machine, task) || (machine->has_unrecorded_cpus && !is_waiting) ||
	    (has_exit && task->thread->end_ts > MAX(period->first.from, period->wait.from)))
		end_off_cpu_period(machine, thread, end_ts, TRUNCATED_BY_MISSING_SWITCH);
	else
		end_off_cpu_period(machine, thread, end_ts, TRUNCATED_BY_BOUNDARY);
}

void state_machine_finish(struct state_machine *machine)
{
	for (size_t i = 0; i < machine->coverage->track_count; i++) {
		begin_run_without_switches(machine, i);
		finish_run(machine, &machine->runs[i]);
	}
	for (size_t i = 0; i < machine->coverage->trace->thread_count; i++)
		finish_off_cpu_period(machine, &machine->threads[i]);
}
