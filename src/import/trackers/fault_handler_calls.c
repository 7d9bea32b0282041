/*
 * A fault ends with the last of its handle_mm_fault calls; each retry makes another. But
 * get_user_pages() also calls that function, without a tracepoint, as for MAP_POPULATE or execve.
 * So a fault is closed by anything that shows that its thread has left it: a return value without
 * VM_FAULT_RETRY, a call with another parent or caller, a system call, a signal or the next fault.
 */
#include "import/trackers/fault_handler_calls.h"

#include "store/read/stored_faults.h"

#define VM_FAULT_RETRY 0x400

/* The high nibble of common_preempt_count is the migrate-disable depth. */
#define PREEMPT_DEPTH_MASK 0x0f

enum {
	CALL_COLUMN_SPAN,
	CALL_COLUMN_PARENT,
	CALL_COLUMN_CALLER,
	CALL_COLUMN_RETVAL,
};

struct handler_call {
	int64_t id;
	int64_t ts;
	int64_t end_ts; /* equals `ts` without has_exit */
	bool has_exit;
	int64_t parent_id;  /* 0 if unknown */
	const char *caller; /* interned; NULL if unknown */
	bool has_retval;
	bool requests_retry;
};

struct open_fault {
	const struct fault_type *type;
	struct span_event begin;
	bool is_open;
	bool has_call;
	struct handler_call last_call;
};

struct handler_state {
	struct fault_writer *writer;
	struct trace *trace;
	const struct stored_type *call_type;
	GHashTable *faults; /* struct stored_thread to struct open_fault */
};

/* Stores the part of the fault up to `end_ts` or the first loss, as a lower bound. */
static void truncate_fault(const struct handler_state *state, struct open_fault *fault,
			   int64_t end_ts)
{
	const int64_t ts = fault->begin.ts;

	end_ts = MIN(end_ts, fault_writer_find_loss(state->writer, ts));
	if (end_ts > ts)
		fault_writer_add_truncated(state->writer, fault->type, &fault->begin, end_ts);
	fault->is_open = false;
}

/* A loss begins at the last record before it, so a retry after that record would be in it. */
static bool may_lack_retry(const struct handler_call *call, int64_t loss_ts)
{
	return call->has_retval ? call->requests_retry : loss_ts == call->end_ts;
}

/*
 * The thread is outside the fault at `ts`. Without a call, the fault failed or its calls were not
 * recorded, and so it has no span.
 */
static void close_fault(const struct handler_state *state, struct open_fault *fault, int64_t ts)
{
	const struct handler_call *call = &fault->last_call;
	const int64_t loss_ts = fault_writer_find_loss(state->writer, fault->begin.ts);

	if (!fault->is_open)
		return;
	fault->is_open = false;
	if (!fault->has_call)
		return;
	if (!call->has_exit)
		truncate_fault(state, fault, loss_ts < ts ? loss_ts : call->ts);
	else if (loss_ts < call->end_ts || may_lack_retry(call, loss_ts))
		truncate_fault(state, fault, call->end_ts);
	else
		fault_writer_add_complete(state->writer, fault->type, &fault->begin,
					  fault->type->outcome, call->id, call->end_ts);
}

static struct handler_call read_call(const struct handler_state *state, const struct scan_row *row)
{
	const struct frame *caller = stack_table_get_frame(
		state->writer->stacks, scan_get_integer(row, CALL_COLUMN_CALLER));
	const int64_t span = scan_get_integer(row, CALL_COLUMN_SPAN);

	return (struct handler_call){
		.id = row->id,
		.ts = row->ts,
		.end_ts = row->ts + CLAMP(span, 0, INT64_MAX - row->ts),
		.has_exit = !scan_is_null(row, CALL_COLUMN_SPAN),
		.parent_id = scan_get_integer(row, CALL_COLUMN_PARENT),
		.caller = caller->symbol,
		.has_retval = !scan_is_null(row, CALL_COLUMN_RETVAL),
		.requests_retry = scan_get_integer(row, CALL_COLUMN_RETVAL) & VM_FAULT_RETRY,
	};
}

static bool may_be_retry(const struct handler_call *previous, const struct handler_call *call)
{
	return previous->has_exit && previous->parent_id == call->parent_id &&
	       previous->caller == call->caller;
}

/*
 * Without a return value, a parent or a caller, a retry looks like any later call. If the time
 * between the calls would be most of the duration, that duration is unknown.
 */
static bool is_ambiguous_retry(const struct open_fault *fault, const struct handler_call *call)
{
	const struct handler_call *previous = &fault->last_call;

	if (previous->requests_retry || previous->parent_id || previous->caller)
		return false;
	return call->ts - previous->end_ts > previous->end_ts - fault->begin.ts;
}

static void process_call(const struct handler_state *state, struct open_fault *fault,
			 const struct handler_call *call)
{
	if (call->ts < fault->begin.ts ||
	    (fault->has_call && !may_be_retry(&fault->last_call, call))) {
		close_fault(state, fault, call->ts);
		return;
	}
	if (fault->has_call && is_ambiguous_retry(fault, call)) {
		truncate_fault(state, fault, fault->last_call.end_ts);
		return;
	}
	/* After a loss, the call can belong to a fault whose tracepoint was lost. */
	if (fault_writer_find_loss(state->writer, fault->begin.ts) < call->ts) {
		truncate_fault(state, fault,
			       fault->has_call ? fault->last_call.end_ts : fault->begin.ts);
		return;
	}
	fault->has_call = true;
	fault->last_call = *call;
	if (call->has_retval && !call->requests_retry)
		close_fault(state, fault, call->end_ts);
}

/* Such a fault is not handled. One occurs within another if a tracer reads the user stack. */
static bool is_atomic_fault(const struct open_fault *outer, const struct scan_row *row)
{
	if (row->context.flags & TRACE_FLAGS_IRQ)
		return true;
	return outer->is_open && row->type->layout->fault == FAULT_KERNEL &&
	       (row->context.preempt_count & PREEMPT_DEPTH_MASK) >
		       (outer->begin.context.preempt_count & PREEMPT_DEPTH_MASK);
}

static void process_tracepoint(const struct handler_state *state, struct open_fault *fault,
			       const struct scan_row *row)
{
	if (is_atomic_fault(fault, row))
		return;
	close_fault(state, fault, row->ts);
	*fault = (struct open_fault){ .type = row->tag, .begin = fault_event_from_row(row) };

	const uint64_t address = (uint64_t)fault->begin.values[FAULT_VALUE_ADDRESS];

	/* The kernel handles its own addresses without handle_mm_fault. */
	fault->is_open = !fault_type_is_kernel_address(fault->type, address) &&
			 fault_writer_can_measure(state->writer, &fault->begin);
}

static void process_row(const struct handler_state *state, const struct scan_row *row)
{
	struct open_fault *fault = g_hash_table_lookup(state->faults, row->task->thread);

	if (!fault) {
		fault = g_new0(struct open_fault, 1);
		g_hash_table_insert(state->faults, (void *)row->task->thread, fault);
	}
	if (row->type->layout->fault) {
		process_tracepoint(state, fault, row);
	} else if (row->type->role != ROLE_CALL) {
		close_fault(state, fault, row->ts);
	} else if (fault->is_open) {
		const struct handler_call call = read_call(state, row);

		process_call(state, fault, &call);
	}
}

static void close_remaining_faults(const struct handler_state *state)
{
	for (size_t i = 0; i < state->trace->thread_count; i++) {
		struct open_fault *fault =
			g_hash_table_lookup(state->faults, &state->trace->threads[i]);

		if (!fault || !fault->is_open)
			continue;
		if (fault->has_call && !fault->last_call.has_exit)
			truncate_fault(state, fault, state->trace->last_ts);
		else
			close_fault(state, fault, INT64_MAX);
	}
}

/* Whether a thread cannot be in a fault when it records an event of `type`. */
static bool is_outside_faults(const struct stored_type *type)
{
	static const char *const systems[] = { "raw_syscalls", "syscalls", NULL };
	static const char *const names[] = { "signal_deliver", "sched_process_exec",
					     "sched_process_fork", "sched_process_exit", NULL };

	return type->system &&
	       (g_strv_contains(systems, type->system) || g_strv_contains(names, type->name));
}

static bool add_event_types(struct scan *scan, const struct trace *trace, const GArray *types,
			    GError **error)
{
	for (size_t i = 0; i < types->len; i++) {
		const struct fault_type *type = fault_types_get(types, i);

		if (!layout_is_fault_tracepoint(type->type->layout))
			continue;
		if (!fault_event_add_to_scan(scan, type, error))
			return false;
	}
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (is_outside_faults(type) && !scan_add(scan, type, NULL, NULL, error))
			return false;
	}
	return true;
}

static bool scan_events(const struct handler_state *state, const GArray *types,
			const char *frame_ids, GError **error)
{
	g_autofree char *test = g_strdup_printf("frame IN (%s)", frame_ids);
	g_autofree char *names = g_strdup(", r.frame AS frame");
	const struct scan_condition is_handler = { .names = names, .test = test };
	g_autoptr(Scan) scan = scan_create(state->trace, NULL, error);

	if (!scan)
		return false;
	if (!scan_add_where(scan, state->call_type,
			    SCAN_COLUMNS("span", "parent", "caller", "retval"), &is_handler, NULL,
			    error))
		return false;
	if (!add_event_types(scan, state->trace, types, error))
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		/* Differences of positive timestamps cannot overflow. */
		if (row->ts > 0)
			process_row(state, row);
		if (!bulk_flush_if_full(state->writer->intervals->bulk, error))
			return false;
	}
	close_remaining_faults(state);
	return scan_finish(scan, error);
}

bool fault_handler_calls_pair(struct fault_writer *writer, const GArray *types, GError **error)
{
	g_autoptr(GHashTable) faults = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	const struct handler_state state = {
		.writer = writer,
		.trace = writer->intervals->trace,
		.call_type = trace_find_type(writer->intervals->trace, ROLE_CALL, NULL),
		.faults = faults,
	};

	if (!state.call_type)
		return true;

	g_autofree char *frame_ids = trace_list_fault_handler_frames(state.trace, error);

	if (!frame_ids)
		return false;
	if (!*frame_ids)
		return true;
	if (!fault_writer_load_losses(writer, types, state.call_type, error))
		return false;
	return scan_events(&state, types, frame_ids, error);
}
