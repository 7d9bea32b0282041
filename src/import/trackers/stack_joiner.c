/*
 * ftrace writes an event's stacks directly after it, on the same CPU, with the same flags and
 * preempt count. Those values distinguish it from the events that can intervene: interrupts, and
 * page faults caused by the user stack walk itself.
 */
#include "import/trackers/stack_joiner.h"

#include "import/boots.h"

#define RECENT_EVENTS 8
#define MAX_DEFERRED_PER_THREAD 4096
#define FTRACE_TRAMPOLINE 0x7fffffff

/* An event whose stack is incomplete. */
struct pending_event {
	struct event_type_stats *count; /* NULL if the event is not stored */
	struct row_ref row;
	struct thread *thread; /* NULL once the stack is complete */
	uint8_t flags;
	uint8_t preempt_count;
	uint32_t kernel_depth;
	uint64_t *kernel;
	const struct sampling *sampling;
	uint64_t cookie;
	struct row_ref first_copy; /* gets the same stack, unless its table is NULL */
};

struct recent_events {
	struct pending_event recent[RECENT_EVENTS];
	unsigned int count;
	uint32_t buffer;
};

static void recent_events_destroy(void *data)
{
	struct recent_events *cpu_buffer = data;

	for (size_t i = 0; i < RECENT_EVENTS; i++)
		g_free(cpu_buffer->recent[i].kernel);
	g_free(cpu_buffer);
}

static void deferred_queue_destroy(void *queue)
{
	for (size_t i = 0; i < ((GArray *)queue)->len; i++)
		g_free(g_array_index((GArray *)queue, struct pending_event, i).kernel);
	g_array_unref(queue);
}

void stack_joiner_init(struct stack_joiner *joiner, struct importer *importer)
{
	*joiner = (struct stack_joiner){
		.importer = importer,
		.cpu_buffers = g_ptr_array_new_with_free_func(recent_events_destroy),
		.queues = g_ptr_array_new_with_free_func(deferred_queue_destroy),
		.addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
	};
}

void stack_joiner_deinit(struct stack_joiner *joiner)
{
	g_ptr_array_unref(joiner->cpu_buffers);
	g_ptr_array_unref(joiner->queues);
	g_array_unref(joiner->addresses);
	idmap_deinit(&joiner->cpu_buffer_by_id);
	idmap_deinit(&joiner->queue_by_tid);
}

static int64_t resolve_stack_id(struct importer *importer, const struct thread *thread,
				struct stack_request request, struct event_type_stats *count)
{
	request.pid = thread_get_process_key(thread);
	request.tid = thread->tid;

	const uint32_t number = resolver_resolve_stack(importer->resolver, &request);

	count->stacks += number != 0;
	return trace_writer_get_id(importer->writer, SPACE_STACKS, number);
}

/* Stores the event's stack: its saved kernel segment, followed by `user` if that is not empty. */
static void complete_stack(struct stack_joiner *joiner, struct pending_event *pending,
			   struct callchain_segment user)
{
	struct importer *importer = joiner->importer;
	struct callchain chain = { 0 };
	const struct sample sample = { .context = CONTEXT_KERNEL, .sampling = pending->sampling };

	if (pending->kernel_depth)
		chain.segments[chain.count++] =
			(struct callchain_segment){ CONTEXT_KERNEL, pending->kernel_depth,
						    pending->kernel };
	if (user.count)
		chain.segments[chain.count++] = user;
	importer->wants_kernel_names |= pending->kernel_depth > 0;
	if (chain.count && pending->count) {
		const struct stack_request request = { .callchain = &chain,
						       .sampling = pending->sampling,
						       .sample =
							       pending->sampling ? &sample : NULL };
		const int64_t id =
			resolve_stack_id(importer, pending->thread, request, pending->count);

		if (id)
			bulk_patch(importer->bulk, &pending->row, AT_STACK, "stack", id);
		if (id && pending->first_copy.table)
			bulk_patch(importer->bulk, &pending->first_copy, AT_STACK, "stack", id);
	}
	g_clear_pointer(&pending->kernel, g_free);
	pending->kernel_depth = 0;
	pending->thread = NULL;
}

static void save_kernel_segment(struct pending_event *pending, struct callchain_segment segment)
{
	pending->kernel_depth = segment.count;
	pending->kernel = g_memdup2(segment.addresses, segment.count * sizeof(uint64_t));
}

/* Samples that match `cookie` get the `user` segment. The others have lost theirs. */
static void complete_deferred_stacks(struct stack_joiner *joiner, GArray *queue, uint64_t cookie,
				     struct callchain_segment user)
{
	for (size_t i = 0; queue && i < queue->len; i++) {
		struct pending_event *pending = &g_array_index(queue, struct pending_event, i);
		const bool complete = pending->cookie == cookie && user.context == CONTEXT_USER;

		if (!complete)
			diagnostics_add(&joiner->importer->recording->diagnostics,
					DIAGNOSTIC_DEFERRED_STACKS, 1,
					"the user part of a deferred stack is missing");
		complete_stack(joiner, pending, complete ? user : (struct callchain_segment){ 0 });
	}
	if (queue)
		g_array_set_size(queue, 0);
}

static void defer_sample(struct stack_joiner *joiner, struct pending_event pending,
			 const struct sample *sample)
{
	GArray *queue = idmap_get_pointer(&joiner->queue_by_tid, (uint32_t)pending.thread->tid);

	if (!queue) {
		queue = g_array_new(FALSE, FALSE, sizeof(struct pending_event));
		g_ptr_array_add(joiner->queues, queue);
		idmap_put_pointer(&joiner->queue_by_tid, (uint32_t)pending.thread->tid, queue);
	}
	if (queue->len == MAX_DEFERRED_PER_THREAD)
		complete_deferred_stacks(joiner, queue, 0, (struct callchain_segment){ 0 });
	pending.sampling = sample->sampling;
	pending.cookie = sample->cookie;
	if (sample->callchain.count && sample->callchain.segments[0].context == CONTEXT_KERNEL)
		save_kernel_segment(&pending, sample->callchain.segments[0]);
	g_array_append_val(queue, pending);
}

static struct recent_events *get_recent_events(struct stack_joiner *joiner,
					       const struct record *record)
{
	struct recent_events *cpu_buffer =
		idmap_get_pointer(&joiner->cpu_buffer_by_id, record_get_cpu_buffer_id(record));

	if (!cpu_buffer) {
		cpu_buffer = g_new0(struct recent_events, 1);
		cpu_buffer->buffer = record->buffer;
		g_ptr_array_add(joiner->cpu_buffers, cpu_buffer);
		idmap_put_pointer(&joiner->cpu_buffer_by_id, record_get_cpu_buffer_id(record),
				  cpu_buffer);
	}
	return cpu_buffer;
}

/* The stack records of an ftrace event precede its copy in the next instance. */
static bool has_own_stack(struct stack_joiner *joiner, const struct record *record,
			  const struct event_copy *first)
{
	if (record->event.sample)
		return first->has_stack;

	struct record first_record = *record;

	first_record.buffer = first->source;

	const struct recent_events *cpu_buffer = get_recent_events(joiner, &first_record);

	for (size_t i = 0; i < RECENT_EVENTS; i++) {
		if (cpu_buffer->recent[i].row.id == first->row.id)
			return cpu_buffer->recent[i].kernel || !cpu_buffer->recent[i].thread;
	}
	return true;
}

void stack_joiner_process_event(struct stack_joiner *joiner,
				const struct event_context *event_context,
				struct event_type_stats *count, struct row row,
				const struct event_copy *first)
{
	struct importer *importer = joiner->importer;
	const struct sample *sample = event_context->record->event.sample;

	if (sample && (!count || !sample->sampling->has_stacks))
		return;

	const bool shares_stack = first && !has_own_stack(joiner, event_context->record, first);

	if (sample && !sample->deferred) {
		const struct stack_request request = { .callchain = &sample->callchain,
						       .sampling = sample->sampling,
						       .sample = sample };

		importer->wants_kernel_names |=
			sample->callchain.segments[0].context == CONTEXT_KERNEL;

		const int64_t id =
			resolve_stack_id(importer, event_context->thread, request, count);

		row_set_unless(row, AT_STACK, id, 0);
		if (id && shares_stack)
			bulk_patch(importer->bulk, &first->row, AT_STACK, "stack", id);
		return;
	}

	const struct pending_event pending = {
		.count = count,
		.row = count ? bulk_make_row_ref(importer->bulk, count->table->bulk, row)
			     : (struct row_ref){ 0 },
		.thread = event_context->thread,
		.flags = event_context->flags,
		.preempt_count = event_context->preempt_count,
		.first_copy = shares_stack ? first->row : (struct row_ref){ 0 },
	};

	if (sample) {
		defer_sample(joiner, pending, sample);
		return;
	}

	struct recent_events *cpu_buffer = get_recent_events(joiner, event_context->record);
	struct pending_event *slot = &cpu_buffer->recent[cpu_buffer->count++ % RECENT_EVENTS];

	if (slot->kernel)
		complete_stack(joiner, slot, (struct callchain_segment){ 0 });
	*slot = pending;
}

/* The array is declared with 8 elements regardless of its length. Unused ones are 0 or -1. */
static struct callchain_segment
read_addresses(struct stack_joiner *joiner, const struct event_record *event, enum context context)
{
	const struct event_format *format = event->type->format;
	const struct field *callers = event_format_find_field(format, "caller", FIELD_ARRAY);
	const size_t word_size = joiner->importer->recording->long_size;
	struct cursor cursor = cursor_from_buffer(event->raw.data, event->raw.size,
						  joiner->importer->recording->big_endian);
	const int64_t size =
		field_get_integer(event_format_find_field(format, "size", FIELD_INTEGER),
				  event->raw, cursor.big_endian, 0);

	g_array_set_size(joiner->addresses, 0);
	cursor_skip(&cursor, callers ? callers->offset : UINT32_MAX);
	for (int64_t i = 0; size <= 0 || i < size; i++) {
		const uint64_t address = cursor_read_uint(&cursor, word_size);

		if (!address || sign_extend(address, word_size) == -1)
			break;
		if (address != FTRACE_TRAMPOLINE || context == CONTEXT_USER)
			g_array_append_val(joiner->addresses, address);
	}
	return (struct callchain_segment){ context, joiner->addresses->len,
					   (void *)joiner->addresses->data };
}

/*
 * Returns the thread's latest event with the same flags and preempt count, or else its latest at
 * the same interrupt level.
 */
static struct pending_event *find_stack_owner(struct recent_events *cpu_buffer,
					      const struct event_context *event_context)
{
	struct pending_event *fallback = NULL;

	for (unsigned int age = 1; age <= RECENT_EVENTS; age++) {
		struct pending_event *pending =
			&cpu_buffer->recent[(cpu_buffer->count - age) % RECENT_EVENTS];

		if (pending->thread != event_context->thread ||
		    (pending->flags ^ event_context->flags) & TRACE_FLAGS_IRQ)
			continue;
		if (pending->flags == event_context->flags &&
		    pending->preempt_count == event_context->preempt_count)
			return pending;
		fallback = fallback ? fallback : pending;
	}
	return fallback;
}

void stack_joiner_process_stack(struct stack_joiner *joiner,
				const struct event_context *event_context, enum context context)
{
	struct pending_event *owner =
		find_stack_owner(get_recent_events(joiner, event_context->record), event_context);
	const struct callchain_segment segment =
		read_addresses(joiner, &event_context->record->event, context);

	if (!owner || (context == CONTEXT_KERNEL && owner->kernel))
		joiner->orphan_count++;
	else if (context == CONTEXT_KERNEL)
		save_kernel_segment(owner, segment);
	else
		complete_stack(joiner, owner, segment);
}

static void complete_recent_stacks(struct stack_joiner *joiner, struct recent_events *cpu_buffer)
{
	if (cpu_buffer && joiner->importer->boots)
		boots_select_buffer(joiner->importer->boots, cpu_buffer->buffer);
	for (size_t i = 0; cpu_buffer && i < RECENT_EVENTS; i++)
		complete_stack(joiner, &cpu_buffer->recent[i], (struct callchain_segment){ 0 });
}

void stack_joiner_process_record(struct stack_joiner *joiner, const struct record *record)
{
	GArray *queue = idmap_get_pointer(&joiner->queue_by_tid, (uint32_t)record->tid);

	if (record->type == RECORD_DEFERRED_CHAIN) {
		struct callchain_segment user = record->deferred.user;

		user.context = CONTEXT_USER;
		complete_deferred_stacks(joiner, queue, record->deferred.cookie, user);
	} else {
		complete_recent_stacks(joiner, idmap_get_pointer(&joiner->cpu_buffer_by_id,
								 record_get_cpu_buffer_id(record)));
	}
}

void stack_joiner_finish(struct stack_joiner *joiner)
{
	for (size_t i = 0; i < joiner->cpu_buffers->len; i++)
		complete_recent_stacks(joiner, joiner->cpu_buffers->pdata[i]);
	for (size_t i = 0; i < joiner->queues->len; i++)
		complete_deferred_stacks(joiner, joiner->queues->pdata[i], 0,
					 (struct callchain_segment){ 0 });
	if (joiner->orphan_count)
		diagnostics_add(&joiner->importer->recording->diagnostics, DIAGNOSTIC_ORPHAN_STACKS,
				joiner->orphan_count,
				"stack records have no matching event, and were skipped");
}
