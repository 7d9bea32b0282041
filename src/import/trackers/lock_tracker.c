/* Waits for kernel locks, paired and named as by perf lock contention. */
#include "import/trackers/span_kinds.h"
#include "import/trackers/span_tracker.h"

/* From include/trace/events/lock.h. */
enum lock_flag {
	LCB_F_SPIN = 1 << 0,
	LCB_F_READ = 1 << 1,
	LCB_F_WRITE = 1 << 2,
	LCB_F_RT = 1 << 3,
	LCB_F_PERCPU = 1 << 4,
	LCB_F_MUTEX = 1 << 5,
};

static const char *const lock_type_names[] = {
	[0] = "semaphore",
	[LCB_F_SPIN] = "spinlock",
	[LCB_F_SPIN | LCB_F_READ] = "rwlock:R",
	[LCB_F_SPIN | LCB_F_WRITE] = "rwlock:W",
	[LCB_F_READ] = "rwsem:R",
	[LCB_F_WRITE] = "rwsem:W",
	[LCB_F_RT] = "rt-mutex",
	[LCB_F_RT | LCB_F_READ] = "rwlock-rt:R",
	[LCB_F_RT | LCB_F_WRITE] = "rwlock-rt:W",
	[LCB_F_PERCPU | LCB_F_READ] = "pcpu-sem:R",
	[LCB_F_PERCPU | LCB_F_WRITE] = "pcpu-sem:W",
	[LCB_F_MUTEX] = "mutex",
	[LCB_F_MUTEX | LCB_F_SPIN] = "mutex",
};

static enum span_edge decode_contention(void *state G_GNUC_UNUSED, const struct scan_row *row,
					enum span_edge edge, struct span_event *event)
{
	/* An interrupt can wait for the rwlock that the interrupted thread is waiting for. */
	event->key[1] = row->context.flags & TRACE_FLAGS_IRQ;
	if (edge == EDGE_END || scan_is_null(row, 0))
		return edge;

	const uint64_t flags = scan_get_integer(row, 0);

	if (flags < G_N_ELEMENTS(lock_type_names))
		event->name = lock_type_names[flags];
	return edge;
}

bool lock_tracker_run(struct interval_writer *writer, GError **error)
{
	const struct span_kind kind = {
		.name = "lock",
		.pairing = {
			/* A mutex begins again each time it changes between spinning and sleeping. */
			.mode = PAIR_KEEP_FIRST,
			.scope = SCOPE_THREAD,
			.decode_event = decode_contention,
			PAIRING_SOURCES({ .edge = EDGE_BEGIN,
					  .system = "lock",
					  .event = "contention_begin",
					  .key_columns = { "f_lock_addr" },
					  .decode_columns = SCAN_COLUMNS("f_flags") },
					{ .edge = EDGE_END,
					  .system = "lock",
					  .event = "contention_end",
					  .key_columns = { "f_lock_addr" } }),
		},
	};

	return span_tracker_run(writer, &kind, NULL, error);
}
