/*
 * A call ends at its thread's next event, if that is the exit of the same call. Its row is added at
 * the entry, so that rows are inserted in id order, and patched at the exit.
 */
#include "import/trackers/syscall_tracker.h"

#include "base/cleanup.h"
#include "import/trackers/exec_linker.h"
#include "import/trackers/span_tracker.h"
#include "import/trackers/syscall_namer.h"
#include "import/trackers/syscall_sources.h"
#include "model/errno_names.h"
#include "store/read/loss_windows.h"

/* A 32-bit call can return a file offset above 32 bits, but hardly one as high as an address. */
#define MIN_NATIVE_RESULT (1LL << 38)

/* The span_event.values of an entry, and of an exit. */
enum {
	ENTRY_ROW_SERIAL,
	ENTRY_ROW_VALUES,
	ENTRY_IS_UNBOUNDED,
	ENTRY_IS_EXEC
};
enum {
	EXIT_RESULT,
	EXIT_TYPE_ID
};

struct syscall_thread {
	bool has_events;
	bool is_in_call;
	int64_t loss_ts; /* the start of the next loss */
};

struct syscall_tracker {
	struct interval_writer *writer;
	struct bulk_table *call_table;
	struct bulk_table *span_table;
	struct syscall_namer namer;
	struct loss_windows losses;
	struct pairer *pairer;
	struct syscall_thread *threads; /* by thread index */
	struct exec_linker execs;
};

static void syscall_tracker_deinit(struct syscall_tracker *tracker)
{
	pairer_destroy(tracker->pairer);
	loss_windows_deinit(&tracker->losses);
	syscall_namer_deinit(&tracker->namer);
	exec_linker_deinit(&tracker->execs);
	g_free(tracker->threads);
}

static void store_call_without_entry(const struct syscall_tracker *tracker, const struct span *span)
{
	const int64_t type_id = span->end->values[EXIT_TYPE_ID];

	if (!type_id)
		return;

	const struct row row =
		span_tracker_add_row(tracker->writer, tracker->span_table, "syscall", span);

	row_set(row, COL_SPAN_NAME, type_id);
}

static void store_span(void *state, const struct span *span)
{
	const struct syscall_tracker *tracker = state;
	const struct span_event *entry = span->begin;

	if (!entry) {
		store_call_without_entry(tracker, span);
		return;
	}

	const struct row_ref row = {
		.table = tracker->call_table,
		.serial = (uint64_t)entry->values[ENTRY_ROW_SERIAL],
		.id = entry->id,
		.values = (int64_t *)(intptr_t)entry->values[ENTRY_ROW_VALUES],
	};

	if (span->end)
		bulk_patch(tracker->writer->bulk, &row, COL_SYSCALL_RET, "ret",
			   span->end->values[EXIT_RESULT]);
	else if (entry->values[ENTRY_IS_UNBOUNDED] ||
		 (entry->values[ENTRY_IS_EXEC] && tracker->execs.has_unmatched_exit))
		return;
	bulk_patch(tracker->writer->bulk, &row, COL_SYSCALL_DUR, "dur", span->dur);
}

/* Processes the losses and the execs since the thread's previous event. */
static struct syscall_thread *advance_thread(struct syscall_tracker *tracker,
					     const struct scan_row *row)
{
	struct syscall_thread *state = &tracker->threads[row->task->thread->index];

	if (!state->has_events || row->ts > state->loss_ts) {
		if (state->has_events)
			syscall_namer_record_possible_exec(&tracker->namer, row->task, row->ts);
		exec_linker_clear(&tracker->execs, row->task->thread);
		*state = (struct syscall_thread){
			.has_events = true,
			.loss_ts =
				loss_windows_find(&tracker->losses, row->context.cpu, row->ts).to,
		};
	}
	exec_linker_process_task(&tracker->execs, row->task);
	return state;
}

static struct span_event read_event(const struct scan_row *row)
{
	struct span_event event = span_event_from_row(row);

	event.number = scan_get_integer(row, SYSCALL_COLUMN_NR);
	if (!event.number && scan_is_null(row, SYSCALL_COLUMN_NR))
		event.number = SPAN_NO_VALUE;
	if (row->type->stacks)
		event.stack_id = scan_get_integer(row, SYSCALL_COLUMN_STACK);
	return event;
}

static int64_t get_type_id(struct syscall_tracker *tracker, const struct scan_row *row, int64_t nr)
{
	struct syscall_source *source = row->tag;

	if (!source->call_name)
		return syscall_namer_get_type(&tracker->namer, row->task, nr,
					      source->event == SYSCALL_EVENT_ENTER
						      ? scan_get_text(row, SYSCALL_COLUMN_VALUE)
						      : NULL);
	if (!source->type_id)
		source->type_id =
			syscall_namer_add_native_type(&tracker->namer, nr, source->call_name);
	return source->type_id;
}

/* Returns bits of enum syscall_class. While the ABI is unknown, they are those of either ABI. */
static unsigned int classify_call(const struct syscall_tracker *tracker, const struct scan_row *row,
				  int64_t nr)
{
	const struct syscall_source *source = row->tag;
	const struct syscall_table *table = &tracker->namer.table;

	if (!syscall_table_classify(table, ABI_UNKNOWN, nr))
		return 0;
	return syscall_table_classify(
		table,
		source->call_name ? ABI_NATIVE : syscall_namer_get_abi(&tracker->namer, row->task),
		nr);
}

static void add_call_row(const struct syscall_tracker *tracker, struct span_event *entry,
			 int64_t type_id)
{
	struct bulk *bulk = tracker->writer->bulk;
	const struct row row = bulk_add_row(bulk, tracker->call_table, entry->id);
	const struct row_ref reference = bulk_make_row_ref(bulk, tracker->call_table, row);

	row_set(row, COL_SYSCALL_TYPE, type_id);
	row_set(row, COL_SYSCALL_DUR, 0);
	row_set(row, COL_SYSCALL_TS, entry->ts);
	row_set_unless(row, COL_SYSCALL_TID, entry->task->thread->tid, UNKNOWN_ID);
	row_set(row, COL_SYSCALL_CTX, row_context_pack(entry->context));
	row_set_unless(row, COL_SYSCALL_STACK, entry->stack_id, 0);
	entry->values[ENTRY_ROW_SERIAL] = (int64_t)reference.serial;
	entry->values[ENTRY_ROW_VALUES] = (intptr_t)reference.values;
}

static void process_entry(struct syscall_tracker *tracker, const struct scan_row *row)
{
	const struct syscall_source *source = row->tag;
	const struct stored_thread *thread = row->task->thread;
	struct syscall_thread *state = advance_thread(tracker, row);
	struct span_event entry = read_event(row);

	exec_linker_process_missing_exit(&tracker->execs, row);
	add_call_row(tracker, &entry, get_type_id(tracker, row, entry.number));

	const unsigned int class = classify_call(tracker, row, entry.number);

	state->is_in_call = true;
	if (class & SYSCALL_EXEC)
		exec_linker_process_entry(&tracker->execs, thread, entry.number);
	/* For these, the absence of an exit does not show that the call continued. */
	entry.values[ENTRY_IS_UNBOUNDED] =
		!source->has_counterpart || (class & SYSCALL_EXIT && !thread->end_ts);
	entry.values[ENTRY_IS_EXEC] = class & SYSCALL_EXEC;
	pairer_begin(tracker->pairer, &entry);
}

static int64_t read_result(const struct syscall_tracker *tracker, const struct scan_row *row)
{
	const int64_t result = scan_get_integer(row, SYSCALL_COLUMN_VALUE);

	/* On a 32-bit kernel, a value below the error numbers is an address above 2 GiB. */
	if (tracker->writer->trace->long_size == sizeof(uint32_t) && result < -MAX_ERRNO)
		return (uint32_t)result;
	return result;
}

static void process_exit(struct syscall_tracker *tracker, const struct scan_row *row)
{
	const struct syscall_source *source = row->tag;
	const bool is_first_event = !tracker->threads[row->task->thread->index].has_events;
	struct syscall_thread *state = advance_thread(tracker, row);
	const int64_t result = read_result(tracker, row);
	struct span_event exit = read_event(row);

	if (!result)
		exec_linker_process_exit(&tracker->execs, &exit, is_first_event);
	if (!state->is_in_call && source->has_counterpart) {
		/* A new thread returns from a call that it never entered. */
		const bool is_new_thread =
			!result && classify_call(tracker, row, exit.number) & SYSCALL_FORK;

		if (!is_new_thread)
			exit.values[EXIT_TYPE_ID] = get_type_id(tracker, row, exit.number);
	}
	if (result >= MIN_NATIVE_RESULT)
		syscall_namer_confirm_native(&tracker->namer, row->task);
	/* The exit of a call that replaces the registers, such as rt_sigreturn, has the number -1.
	 */
	if (exit.number == -1)
		exit.number = SPAN_NO_VALUE;
	exit.values[EXIT_RESULT] = result;
	state->is_in_call = false;
	exec_linker_clear(&tracker->execs, row->task->thread);
	pairer_end(tracker->pairer, &exit);
}

static void process_row(struct syscall_tracker *tracker, const struct scan_row *row)
{
	switch (((const struct syscall_source *)row->tag)->event) {
	case SYSCALL_EVENT_ENTER:
		process_entry(tracker, row);
		break;
	case SYSCALL_EVENT_EXIT:
		process_exit(tracker, row);
		break;
	case SYSCALL_EVENT_NATIVE:
		advance_thread(tracker, row);
		syscall_namer_confirm_native(&tracker->namer, row->task);
		break;
	case SYSCALL_EVENT_EXEC:
		advance_thread(tracker, row);
		exec_linker_process_event(&tracker->execs, row);
		break;
	}
}

static bool process_rows(struct syscall_tracker *tracker, struct scan *scan, GError **error)
{
	for (const struct scan_row *row; (row = scan_next(scan));) {
		process_row(tracker, row);
		if (!bulk_flush_if_full(tracker->writer->bulk, error))
			return false;
	}
	pairer_finish(tracker->pairer);
	syscall_namer_finish(&tracker->namer);
	return scan_finish(scan, error);
}

static bool track_calls(struct interval_writer *writer, const struct syscall_sources *sources,
			struct scan *scan, GError **error)
{
	struct trace *trace = writer->trace;
	CLEANUP(syscall_tracker_deinit)
	struct syscall_tracker tracker = {
		.writer = writer,
		.call_table = bulk_add_fixed_table(writer->bulk, &syscalls_spec),
		.span_table = bulk_add_fixed_table(writer->bulk, &spans_spec),
		.threads = g_new0(struct syscall_thread, trace->thread_count),
	};
	const struct pairer_options options = {
		.mode = PAIR_EXCLUSIVE,
		.scope = SCOPE_THREAD,
		.begin_types = sources->enter_types,
		.end_types = sources->exit_types,
		.process_span = store_span,
		.state = &tracker,
	};

	syscall_namer_init(&tracker.namer, writer);
	if (!loss_windows_init(&tracker.losses, trace, sources->enter_types, false, error))
		return false;
	tracker.pairer = pairer_create(trace, &options, error);
	if (!tracker.pairer)
		return false;
	exec_linker_init(&tracker.execs, trace, &tracker.namer, tracker.pairer);
	return process_rows(&tracker, scan, error);
}

bool syscall_tracker_run(struct interval_writer *writer, GError **error)
{
	CLEANUP(syscall_sources_deinit) struct syscall_sources sources;

	syscall_sources_init(&sources, writer->trace);
	if (!sources.enter_types->len)
		return true;

	g_autoptr(Scan) scan = scan_create(writer->trace, NULL, error);

	if (!scan)
		return false;
	scan_enable_read_ahead(scan);
	if (!syscall_sources_add_to_scan(&sources, scan, error))
		return false;
	return track_calls(writer, &sources, scan, error);
}
