/*
 * A call gets its row and id at its entry, and its exit patches the remaining columns. Each thread
 * has a stack of open calls, which follows it across CPUs; the idle task has one per CPU. The stack
 * of a thread that may have run where events were lost is reset, since an exit could otherwise be
 * paired with a different call of the same function.
 */
#include "import/trackers/call_tracker.h"

#include "formats/format_limits.h"
#include "import/field_decoder.h"

#define MAX_ORPHAN_CALLS 16384

/* The maximum by which the time between entry and exit records exceeds a call's duration, in ns. */
#define MAX_RECORDING_DELAY 1000000

enum call_column {
	AT_PARENT = COMMON_COLUMNS,
	AT_DEPTH,
	AT_FRAME,
	AT_DUR,
	AT_SELF,
	AT_SPAN,
	AT_EXIT,
};

struct open_call {
	struct row_ref row;   /* its table is NULL if the call is not stored */
	int64_t canonical_id; /* of its row, or of the row that it duplicates */
	uint64_t function;
	uint64_t ts;
	int64_t depth;
	uint64_t loss_count; /* the tracker's loss_count at the entry */
	uint64_t children_duration;
	bool children_known;
	bool has_orphans; /* children_duration includes calls without a parent */
};

/* A finished call without a parent. A later exit whose entry is missing may be that parent. */
struct orphan_call {
	struct row_ref row;
	int64_t depth;
	uint64_t call_time;
	uint64_t duration;
};

struct call_stack {
	GArray *open;
	GArray *orphans;
	uint64_t loss_count; /* equals the tracker's loss_count unless a loss affects the stack */
	uint64_t dropped_call_time; /* set when orphans overflow and are discarded */
};

struct call_fields call_fields_from_format(const struct event_format *format)
{
	return (struct call_fields){
		event_format_find_field(format, "func", FIELD_INTEGER),
		event_format_find_field(format, "depth", FIELD_INTEGER),
		event_format_find_field(format, "calltime", FIELD_INTEGER),
		event_format_find_field(format, "rettime", FIELD_INTEGER),
		event_format_find_field(format, "retval", FIELD_INTEGER),
		event_format_find_field(format, "retaddr", FIELD_INTEGER),
		event_format_find_field(format, "args", FIELD_ARRAY),
	};
}

static void call_stack_destroy(void *data)
{
	struct call_stack *stack = data;

	g_array_unref(stack->open);
	g_array_unref(stack->orphans);
	g_free(stack);
}

void call_tracker_init(struct call_tracker *tracker, struct importer *importer)
{
	*tracker = (struct call_tracker){ importer };
	tracker->stacks = g_ptr_array_new_with_free_func(call_stack_destroy);
}

void call_tracker_deinit(struct call_tracker *tracker)
{
	g_ptr_array_unref(tracker->stacks);
	idmap_deinit(&tracker->stack_by_key);
	idmap_deinit(&tracker->stack_by_cpu_buffer);
}

static struct call_fields find_call_fields(struct recording *recording, const char *event)
{
	return call_fields_from_format(format_set_find_named(&recording->formats, "ftrace", event,
							     recording->long_size,
							     &recording->diagnostics));
}

/* An optional column exists if the event formats have its field. */
static void create_table(struct call_tracker *tracker)
{
	struct recording *recording = tracker->importer->recording;
	struct layout *layout = layout_create(ROLE_CALL, NULL, NULL);

	layout_add(layout, "parent", COLUMN_INTEGER);
	layout_add(layout, "depth", COLUMN_INTEGER);
	layout_add(layout, "frame", COLUMN_INTEGER);
	layout_add(layout, "dur", COLUMN_DURATION);
	layout_add(layout, "self", COLUMN_DURATION);
	layout_add(layout, "span", COLUMN_DURATION);
	layout_add(layout, "exit", COLUMN_INTEGER);
	if (find_call_fields(recording, "funcgraph_exit").value)
		tracker->value_column = layout_add(layout, "retval", COLUMN_INTEGER);
	if (find_call_fields(recording, "fgraph_retaddr_entry").caller)
		tracker->caller_column = layout_add(layout, "caller", COLUMN_INTEGER);
	if (find_call_fields(recording, "funcgraph_entry").arguments)
		tracker->arguments_column = layout_add(layout, "args", COLUMN_TEXT);
	tracker->count.table = trace_writer_get_table(tracker->importer->writer, layout);
	layout_destroy(layout);
}

static struct open_call *get_top_call(const struct call_stack *stack)
{
	return stack->open->len
		       ? &g_array_index(stack->open, struct open_call, stack->open->len - 1)
		       : NULL;
}

/* Discards the open calls at `depth` and deeper, whose exits were not recorded. */
static void discard_open_calls(struct call_tracker *tracker, struct call_stack *stack,
			       int64_t depth)
{
	for (struct open_call *top; (top = get_top_call(stack)) && top->depth >= depth;) {
		tracker->missing_exit_count += top->row.table != NULL;
		stack->open->len--;
		if ((top = get_top_call(stack)))
			top->children_known = false;
	}
}

static uint64_t get_idle_key(uint64_t cpu_buffer)
{
	return cpu_buffer | 1ULL << 63;
}

static struct call_stack *get_call_stack(struct call_tracker *tracker,
					 const struct event_context *event_context)
{
	const struct record *record = event_context->record;
	const uint64_t key =
		record->tid ? (uint64_t)record->buffer << 32 | event_context->thread->number
			    : get_idle_key(record_get_cpu_buffer_id(record));
	struct call_stack *stack = idmap_get_pointer(&tracker->stack_by_key, key);

	if (!stack) {
		stack = g_new0(struct call_stack, 1);
		stack->open = g_array_new(FALSE, FALSE, sizeof(struct open_call));
		stack->orphans = g_array_new(FALSE, FALSE, sizeof(struct orphan_call));
		g_ptr_array_add(tracker->stacks, stack);
		idmap_put_pointer(&tracker->stack_by_key, key, stack);
	}
	if (stack->loss_count != tracker->loss_count)
		discard_open_calls(tracker, stack, INT64_MIN);
	stack->loss_count = tracker->loss_count;
	if (idmap_get_pointer(&tracker->stack_by_cpu_buffer, record_get_cpu_buffer_id(record)) !=
	    stack)
		idmap_put_pointer(&tracker->stack_by_cpu_buffer, record_get_cpu_buffer_id(record),
				  stack);
	if (!tracker->complete_since)
		tracker->complete_since = record->ts;
	return stack;
}

static void exempt_from_loss(const struct call_tracker *tracker, struct call_stack *stack)
{
	if (stack && stack->loss_count == tracker->loss_count)
		stack->loss_count++;
}

/* The loss does not affect threads that were running on other CPUs, or those CPUs' idle tasks. */
void call_tracker_process_loss(struct call_tracker *tracker, const struct record *record)
{
	const struct idmap *cpu_buffers = &tracker->stack_by_cpu_buffer;
	const struct call_stack *affected =
		idmap_get_pointer(cpu_buffers, record_get_cpu_buffer_id(record));

	for (size_t i = 0; i < cpu_buffers->capacity; i++) {
		const struct idmap_slot cpu_buffer = cpu_buffers->slots[i];
		struct call_stack *last = (struct call_stack *)(uintptr_t)cpu_buffer.value;

		if (!last || cpu_buffer.key == record_get_cpu_buffer_id(record))
			continue;
		exempt_from_loss(tracker, last == affected ? NULL : last);
		exempt_from_loss(tracker, idmap_get_pointer(&tracker->stack_by_key,
							    get_idle_key(cpu_buffer.key)));
	}
	tracker->loss_count++;
	tracker->complete_since = record->ts;
}

static int64_t read_field(const struct call_tracker *tracker, const struct field *field,
			  const struct event_context *event_context)
{
	return field_get_integer(field, event_context->record->event.raw,
				 tracker->importer->recording->big_endian, 0);
}

/* Some kernels declare the depth unsigned, although it can be -1. */
static int64_t read_depth(const struct call_tracker *tracker, const struct call_fields *fields,
			  const struct event_context *event_context)
{
	return (int32_t)read_field(tracker, fields->depth, event_context);
}

static struct open_call *find_parent_call(const struct call_stack *stack, int64_t depth)
{
	struct open_call *top = get_top_call(stack);

	return top && top->depth == depth - 1 ? top : NULL;
}

static struct row add_row(struct call_tracker *tracker, const struct event_context *event_context,
			  const struct call_stack *stack, struct open_call *call)
{
	struct importer *importer = tracker->importer;

	if (!tracker->count.table)
		create_table(tracker);

	const struct row row = importer_add_row(importer, &tracker->count, event_context);
	const struct open_call *parent = find_parent_call(stack, call->depth);

	if (parent && parent->row.table)
		row_set(row, AT_PARENT, parent->canonical_id);
	row_set(row, AT_DEPTH, call->depth);
	row_set(row, AT_FRAME, importer_get_frame_id(importer, -1, CONTEXT_KERNEL, call->function));
	call->row = bulk_make_row_ref(importer->bulk, tracker->count.table->bulk, row);
	call->canonical_id = call->row.id;
	if (importer_may_repeat(importer, event_context->record)) {
		const struct event_copy *first = importer_match_copy(
			importer, &tracker->count, event_context, row, call->function);

		if (first && first->row.table)
			call->canonical_id = first->row.id;
	}
	return row;
}

static void add_entry_details(struct call_tracker *tracker, const struct call_fields *fields,
			      const struct event_context *event_context, struct row row)
{
	struct importer *importer = tracker->importer;
	const uint64_t caller = read_field(tracker, fields->caller, event_context);

	if (caller && tracker->caller_column)
		row_set(row, tracker->caller_column,
			importer_get_frame_id(importer, -1, CONTEXT_KERNEL, caller - 1));
	if (!fields->arguments || !tracker->arguments_column)
		return;

	const struct bytes arguments =
		field_get_bytes(fields->arguments, event_context->record->event.raw,
				importer->recording->big_endian);

	if (arguments.size >= fields->arguments->element_size)
		fields_set_array(importer, fields->arguments, arguments, row,
				 tracker->arguments_column);
}

void call_tracker_process_entry(struct call_tracker *tracker, const struct call_fields *fields,
				const struct event_context *event_context, bool stored)
{
	struct call_stack *stack = get_call_stack(tracker, event_context);
	struct open_call call = {
		.function = read_field(tracker, fields->function, event_context),
		.ts = event_context->record->ts,
		.depth = read_depth(tracker, fields, event_context),
		.loss_count = tracker->loss_count,
		.children_known = true,
	};

	tracker->has_entries = true;
	discard_open_calls(tracker, stack, call.depth);
	if (stored)
		add_entry_details(tracker, fields, event_context,
				  add_row(tracker, event_context, stack, &call));
	if (stack->open->len == MAX_CALL_DEPTH)
		tracker->too_deep_count++;
	else
		g_array_append_val(stack->open, call);
}

/* Some 32-bit kernels declare calltime and rettime 4 bytes after their actual offsets. */
static struct orphan_call read_times(const struct call_tracker *tracker,
				     const struct call_fields *fields, struct bytes raw)
{
	const bool big_endian = tracker->importer->recording->big_endian;

	if (fields->return_time && fields->return_time->offset + 4 == raw.size &&
	    fields->call_time && fields->call_time->offset >= 4) {
		struct field call_time = *fields->call_time, return_time = *fields->return_time;

		call_time.offset -= 4;
		return_time.offset -= 4;
		return read_times(tracker,
				  &(struct call_fields){ .call_time = &call_time,
							 .return_time = &return_time },
				  raw);
	}

	const uint64_t start = field_get_integer(fields->call_time, raw, big_endian, 0);
	const uint64_t end = field_get_integer(fields->return_time, raw, big_endian, 0);

	return (struct orphan_call){ .call_time = start, .duration = end - start };
}

/* Makes `call`, whose entry is missing, the parent of the orphans within it at the next depth. */
static void reparent_orphans(struct call_tracker *tracker, struct call_stack *stack,
			     struct open_call *call, uint64_t call_time)
{
	GArray *orphans = stack->orphans;

	for (; orphans->len; orphans->len--) {
		const struct orphan_call *child =
			&g_array_index(orphans, struct orphan_call, orphans->len - 1);

		if (child->call_time < call_time || child->depth <= call->depth)
			break;
		if (child->depth != call->depth + 1)
			continue;
		call->children_duration += child->duration;
		if (call->row.table && child->row.table)
			bulk_patch(tracker->importer->bulk, &child->row, AT_PARENT, "parent",
				   call->canonical_id);
	}
	call->children_known &= stack->dropped_call_time < call_time;
}

/* A loss is reported only when its CPU's records resume, so pending losses count too. */
static bool may_overlap_loss(const struct call_tracker *tracker, const struct open_call *call)
{
	return call->loss_count != tracker->loss_count ||
	       tracker->importer->recording->pending_loss_count;
}

static struct open_call synthesize_entry(struct call_tracker *tracker, struct call_stack *stack,
					 const struct event_context *event_context,
					 struct open_call call, const struct orphan_call *times,
					 bool stored)
{
	const uint64_t now = event_context->record->ts;
	const struct open_call *top = get_top_call(stack);

	/*
	 * The thread was exempted from a loss but did lose events, so discard all its open calls.
	 */
	discard_open_calls(tracker, stack,
			   top && may_overlap_loss(tracker, top) ? INT64_MIN : call.depth);
	call.ts = tracker->importer->recording->ticks ? now : now - MIN(now, times->duration);
	/*
	 * With tracing_thresh there are no entry records, although nothing was lost. Otherwise
	 * callees may have been lost with the entry, even if nosleep-time shortens the duration and
	 * so makes the computed start later than the loss.
	 */
	call.children_known = !tracker->has_entries && call.ts >= tracker->complete_since &&
			      !tracker->importer->recording->ticks;
	if (stored) {
		row_set(add_row(tracker, event_context, stack, &call), AT_TS, (int64_t)call.ts);
		trace_writer_index_earlier_time(tracker->importer->writer, (int64_t)call.ts);
	}
	tracker->missing_entry_count += stored;
	reparent_orphans(tracker, stack, &call, times->call_time);
	return call;
}

/*
 * The calls of an interrupt that arrives while the kernel records an entry have no open parent.
 * Their time is not self time of the innermost call that was in progress.
 */
static void add_orphan_durations(struct call_stack *stack, struct open_call *call,
				 uint64_t call_time)
{
	for (GArray *orphans = stack->orphans; orphans->len; orphans->len--) {
		const struct orphan_call *orphan =
			&g_array_index(orphans, struct orphan_call, orphans->len - 1);

		if (orphan->call_time < call_time || orphan->depth <= call->depth)
			break;
		call->children_duration += orphan->duration;
		call->has_orphans = true;
	}
}

static void add_to_parent(struct call_stack *stack, const struct orphan_call *ended)
{
	struct open_call *parent = find_parent_call(stack, ended->depth);
	GArray *orphans = stack->orphans;

	if (parent) {
		parent->children_duration += ended->duration;
	} else if (ended->depth > 0) {
		if (orphans->len == MAX_ORPHAN_CALLS) {
			stack->dropped_call_time = ended->call_time;
			g_array_remove_range(orphans, 0, MAX_ORPHAN_CALLS / 2);
		}
		g_array_append_vals(orphans, ended, 1);
	}
}

static void complete_row(struct call_tracker *tracker, const struct call_fields *fields,
			 const struct event_context *event_context, const struct open_call *call,
			 int64_t duration, bool entry_missing)
{
	struct bulk *bulk = tracker->importer->bulk;
	const struct record *record = event_context->record;

	bulk_patch(bulk, &call->row, AT_DUR, "dur", duration);
	if (call->children_known && duration >= 0) {
		const int64_t self =
			duration - (int64_t)MIN((uint64_t)duration, call->children_duration);

		bulk_patch(bulk, &call->row, AT_SELF, "self", call->has_orphans ? ~self : self);
	}
	bulk_patch(bulk, &call->row, AT_SPAN, "span", (int64_t)(record->ts - call->ts));
	bulk_patch(bulk, &call->row, AT_EXIT, "exit",
		   2 * (int64_t)MAX(record->cpu, 0) + entry_missing);
	if (tracker->value_column && fields->value)
		bulk_patch(bulk, &call->row, tracker->value_column, "retval",
			   sign_extend(read_field(tracker, fields->value, event_context),
				       fields->value->size));
	trace_writer_record_time(tracker->importer->writer, (int64_t)record->ts);
}

/* A thread exempted from a loss may have migrated to that CPU, returned and called again. */
static bool is_exit_of(const struct call_tracker *tracker, const struct open_call *entry,
		       const struct open_call *exit, uint64_t duration)
{
	return entry && entry->depth == exit->depth && entry->function == exit->function &&
	       (!may_overlap_loss(tracker, entry) || tracker->importer->recording->ticks ||
		(int64_t)(exit->ts - entry->ts - duration) <= MAX_RECORDING_DELAY);
}

/* An instance that lost the entry creates a row from the exit, which duplicates this call. */
static void match_paired_exit(struct call_tracker *tracker,
			      const struct event_context *event_context,
			      const struct open_call *call)
{
	struct importer *importer = tracker->importer;
	const struct event_copy *first = importer_match_copy(
		importer, &tracker->count, event_context, (struct row){ 0 }, call->function);

	if (!first || !first->row.table || call->canonical_id != call->row.id)
		return;
	bulk_patch(importer->bulk, &first->row, AT_CTX, "ctx", first->ctx | CTX_DUPLICATE_BIT);
	tracker->count.rows--;
}

void call_tracker_process_exit(struct call_tracker *tracker, const struct call_fields *fields,
			       const struct event_context *event_context, bool stored)
{
	struct call_stack *stack = get_call_stack(tracker, event_context);
	struct orphan_call ended = read_times(tracker, fields, event_context->record->event.raw);
	struct open_call call = { .function = read_field(tracker, fields->function, event_context),
				  .ts = event_context->record->ts,
				  .depth = read_depth(tracker, fields, event_context) };

	discard_open_calls(tracker, stack, call.depth + 1);

	const struct open_call *top = get_top_call(stack);
	const int64_t recorded = (int64_t)ended.duration;
	const bool entry_missing = !is_exit_of(tracker, top, &call, ended.duration);

	/* Clock skew between two CPUs can make a short call's duration negative. */
	ended.duration = MAX(recorded, 0);
	if (entry_missing) {
		call = synthesize_entry(tracker, stack, event_context, call, &ended, stored);
	} else {
		call = *top;
		stack->open->len--;
		add_orphan_durations(stack, &call, ended.call_time);
		if (call.row.table && importer_may_repeat(tracker->importer, event_context->record))
			match_paired_exit(tracker, event_context, &call);
	}
	if (call.row.table)
		complete_row(tracker, fields, event_context, &call, recorded, entry_missing);
	ended.row = call.row;
	ended.depth = call.depth;
	add_to_parent(stack, &ended);
}

void call_tracker_finish(struct call_tracker *tracker)
{
	struct diagnostics *diagnostics = &tracker->importer->recording->diagnostics;

	for (size_t i = 0; i < tracker->stacks->len; i++)
		discard_open_calls(tracker, tracker->stacks->pdata[i], INT64_MIN);
	if (tracker->missing_exit_count)
		diagnostics_add(diagnostics, DIAGNOSTIC_UNPAIRED_CALLS, tracker->missing_exit_count,
				"calls have no recorded return, and so no duration");
	if (tracker->missing_entry_count)
		diagnostics_add(
			diagnostics, DIAGNOSTIC_UNPAIRED_CALLS, tracker->missing_entry_count,
			"calls have no recorded entry; their start is computed from their duration");
	if (tracker->too_deep_count)
		diagnostics_add(diagnostics, DIAGNOSTIC_UNPAIRED_CALLS, tracker->too_deep_count,
				"calls are nested deeper than the limit of %d", MAX_CALL_DEPTH);
}
