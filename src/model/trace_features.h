/*
 * What a trace contains. Code above the readers tests these bits, never the name of the format.
 * They are stored in the database and tested in SQL, so their values are fixed.
 */
#pragma once

enum trace_feature {
	/* Every thread on the recorded CPUs. Valid only with TRACE_SCOPE. */
	TRACE_SYSTEM_WIDE = 1 << 0,
	/* New children of recorded threads are recorded too. Valid only with TRACE_SCOPE. */
	TRACE_INHERITED = 1 << 1,
	/* major-faults was enabled, even if it never fired. */
	TRACE_MAJOR_FAULTS_ENABLED = 1 << 2,
	/* A record for each mmap, as opposed to at most a snapshot of /proc/PID/maps. */
	TRACE_MAPS = 1 << 3,
	/* Fork, comm, exec and exit records for each recorded thread, whatever the events. */
	TRACE_TASK_RECORDS = 1 << 4,
	/* The recording declares its threads and CPUs, and whether it starts at an exec. */
	TRACE_SCOPE = 1 << 5,
	/* Each event has a perf_event_attr: a sampling period, and optional fields such as the CPU.
	 */
	TRACE_EVENT_ATTRS = 1 << 6,
	/* Stacks are separate records that the tracer writes, and include its own frames. */
	TRACE_STACK_RECORDS = 1 << 7,
	/* common_preempt_count excludes the recorder's own increments. */
	TRACE_EXACT_PREEMPT_COUNT = 1 << 8,
	/* The import had any filter; a CPU filter; a pid, tid or comm filter. */
	TRACE_FILTERED = 1 << 9,
	TRACE_FILTERED_CPUS = 1 << 10,
	TRACE_FILTERED_THREADS = 1 << 11,
};
