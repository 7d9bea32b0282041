#include "import/pipeline.h"

#include "base/interrupt.h"
#include "formats/reader_table.h"
#include "import/boots.h"
#include "import/task_history.h"
#include "process/task_event_parser.h"

#define PROGRESS_INTERVAL 4096

enum plan_action {
	PLAN_EVENT,
	PLAN_CALL_ENTRY,
	PLAN_CALL_EXIT,
	PLAN_KERNEL_STACK,
	PLAN_USER_STACK,
};

/* How to process the records of one event type. */
struct event_plan {
	enum plan_action action;
	bool selected; /* by the filter */
	struct event_type_stats count;
	struct task_event_parser task_parser;
	struct event_rows rows; /* set up at the first row */
	struct call_fields call;
};

static enum plan_action get_plan_action(const struct event_type *event_type)
{
	static const struct {
		const char *name;
		enum plan_action action;
	} special[] = {
		{ "funcgraph_entry", PLAN_CALL_ENTRY }, { "fgraph_retaddr_entry", PLAN_CALL_ENTRY },
		{ "funcgraph_exit", PLAN_CALL_EXIT },	{ "kernel_stack", PLAN_KERNEL_STACK },
		{ "user_stack", PLAN_USER_STACK },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(special); i++) {
		if (!event_type->sampling && !strcmp(event_type->system, "ftrace") &&
		    !strcmp(event_type->name, special[i].name))
			return special[i].action;
	}
	return PLAN_EVENT;
}

static struct event_plan *create_plan(struct pipeline *pipeline,
				      const struct event_type *event_type)
{
	struct event_plan *plan = g_new0(struct event_plan, 1);

	plan->action = get_plan_action(event_type);
	plan->count.type = event_type;
	plan->selected = filter_has_event(pipeline->filter, event_type->system, event_type->name);
	if (!event_type->sampling)
		plan->task_parser = task_event_parser_from_format(event_type->format);
	if (plan->action != PLAN_EVENT)
		plan->call = call_fields_from_format(event_type->format);
	if (event_type->index >= pipeline->plans->len)
		g_ptr_array_set_size(pipeline->plans, (int)event_type->index + 1);
	return pipeline->plans->pdata[event_type->index] = plan;
}

static void plan_destroy(void *data)
{
	struct event_plan *plan = data;

	if (plan)
		event_rows_deinit(&plan->rows);
	g_free(plan);
}

/* Called at the first record, by which time a pipe has delivered its header features. */
static void start_resolver(struct pipeline *pipeline)
{
	struct importer *importer = &pipeline->importer;
	struct recording *recording = importer->recording;

	importer->resolver = resolver_create(&(struct resolver_setup){
		.options = &pipeline->options->symbols,
		.arch = arch_from_machine(recording->machine),
		.big_endian = recording->big_endian,
		.monotonic_clock = !g_strcmp0(recording->clock, "mono"),
		.recorded_here = !g_strcmp0(recording->hostname, g_get_host_name()) &&
				 kernel_is_running(recording),
		.recorded_from = recording->created,
		.recorded_until = recording->modified,
		.ksyms = importer->ksyms,
		.sink = &importer->writer->sink,
		.diagnostics = &recording->diagnostics,
	});
}

/* Called at the first event, by which time perf has written the kernel and module maps. */
static void load_kernel_symbols(struct pipeline *pipeline)
{
	struct kernel_symbols *symbols = &pipeline->kernel_symbols;

	kernel_symbols_find(symbols, pipeline->search, pipeline->importer.recording,
			    &pipeline->kernel_layout);
	if (symbols->usable)
		ksyms_load(pipeline->importer.ksyms, symbols->kallsyms, symbols->placement);
	if (symbols->usable && pipeline->importer.boots)
		boots_load_maps(pipeline->importer.boots, symbols->kallsyms);
}

static bool is_selected_time_and_cpu(const struct pipeline *pipeline, const struct record *record)
{
	const struct sample *sample = record->type == RECORD_EVENT ? record->event.sample : NULL;

	return time_window_contains(pipeline->window, (int64_t)record->ts,
				    !sample || !sample->untimed) &&
	       filter_has_cpu(pipeline->filter, record->cpu);
}

static bool is_selected_task(const struct pipeline *pipeline, const struct thread *thread)
{
	const struct task *task = thread->task;

	if (pipeline->task_history)
		task = task_history_find(pipeline->task_history, pipeline->records, thread->tid);
	return task &&
	       filter_has_task(pipeline->filter, *task->thread->pid, thread->tid, task->comm);
}

static bool is_selected(const struct pipeline *pipeline, const struct event_context *event_context)
{
	return !pipeline->filter || (is_selected_time_and_cpu(pipeline, event_context->record) &&
				     is_selected_task(pipeline, event_context->thread));
}

static void store_event(struct pipeline *pipeline, struct event_plan *plan,
			const struct event_context *event_context, bool stored)
{
	if (!stored) {
		stack_joiner_process_event(&pipeline->stacks, event_context, NULL,
					   (struct row){ 0 }, NULL);
		return;
	}
	if (!plan->count.table)
		event_rows_init(&plan->rows, &pipeline->importer, &plan->count);

	struct importer *importer = &pipeline->importer;
	const struct row row = event_rows_add(&plan->rows, pipeline->decoder, event_context);
	const struct event_copy *first = NULL;

	if (importer_may_repeat(importer, event_context->record))
		first = importer_match_copy(
			importer, &plan->count, event_context, row,
			event_rows_hash_fields(&plan->rows, importer->bulk, row));
	stack_joiner_process_event(&pipeline->stacks, event_context, &plan->count, row, first);
}

static void advance_time(struct pipeline *pipeline, const struct record *record)
{
	if (!pipeline->events++) {
		load_kernel_symbols(pipeline);
		pipeline->window = filter_get_window(pipeline->filter, (int64_t)record->ts);
	}
	pipeline->out_of_order += record->ts < pipeline->last_ts && record->ts;
	pipeline->last_ts = MAX(pipeline->last_ts, record->ts);
	idmap_put(&pipeline->last_ts_by_cpu_buffer, record_get_cpu_buffer_id(record),
		  record->ts + 1);
	resolver_set_time(pipeline->importer.resolver, record->ts);
}

static void read_trace_context(struct event_context *event_context,
			       const struct event_format *format, bool big_endian)
{
	const struct bytes raw = event_context->record->event.raw;

	event_context->flags = field_get_integer(format->flags, raw, big_endian, 0);
	event_context->preempt_count = field_get_integer(format->preempt_count, raw, big_endian, 0);
	/*
	 * tracing_gen_ctx_dec() subtracts 1 from the word that holds both. A uprobe runs with a
	 * preempt count of 0, so the subtraction borrows from the flags, and no flags become 0xff.
	 */
	if (event_context->preempt_count == UINT8_MAX || event_context->flags == UINT8_MAX) {
		event_context->flags++;
		event_context->preempt_count = 0;
	}
}

static void process_event(struct pipeline *pipeline, const struct record *record)
{
	struct importer *importer = &pipeline->importer;
	const struct event_type *event_type = record->event.type;
	const bool big_endian = importer->recording->big_endian;
	struct event_plan *plan = event_type->index < pipeline->plans->len
					  ? pipeline->plans->pdata[event_type->index]
					  : NULL;
	struct event_context event_context = {
		record, thread_table_find_or_create(&importer->threads, record->pid, record->tid)
	};

	advance_time(pipeline, record);
	if (!plan)
		plan = create_plan(pipeline, event_type);
	if (event_type->format)
		read_trace_context(&event_context, event_type->format, big_endian);
	if (plan->task_parser.type)
		task_event_parser_apply(&plan->task_parser, &importer->threads,
					event_context.thread, record, big_endian);
	event_context.thread->has_run = true;

	const bool stored = plan->selected && is_selected(pipeline, &event_context);

	plan->count.records += stored;
	if (plan->action == PLAN_EVENT)
		store_event(pipeline, plan, &event_context, stored);
	else if (plan->action == PLAN_CALL_ENTRY)
		call_tracker_process_entry(&pipeline->calls, &plan->call, &event_context, stored);
	else if (plan->action == PLAN_CALL_EXIT)
		call_tracker_process_exit(&pipeline->calls, &plan->call, &event_context, stored);
	else
		stack_joiner_process_stack(&pipeline->stacks, &event_context,
					   plan->action == PLAN_USER_STACK ? CONTEXT_USER
									   : CONTEXT_KERNEL);
}

/* Adds a row for a switch or a loss, and creates its table at the first call. */
static struct row add_auxiliary_row(struct pipeline *pipeline, struct event_type_stats *count,
				    enum table_role role, const struct event_context *event_context)
{
	if (!count->table) {
		struct layout *layout = layout_create(role, NULL, NULL);

		count->table = trace_writer_get_table(pipeline->importer.writer, layout);
		layout_destroy(layout);
	}
	return importer_add_row(&pipeline->importer, count, event_context);
}

static void process_switch(struct pipeline *pipeline, const struct event_context *event_context)
{
	const struct switch_record *switched = &event_context->record->switched;

	event_context->thread->has_run = true;
	if (!is_selected(pipeline, event_context))
		return;

	const struct row row =
		add_auxiliary_row(pipeline, &pipeline->switches, ROLE_SWITCH, event_context);

	row_set(row, COL_SWITCH_OUT, switched->out);
	row_set(row, COL_SWITCH_PREEMPTED, switched->preempted);
	row_set_unless(row, COL_SWITCH_OTHER_PID, switched->other_pid, UNKNOWN_ID);
	row_set_unless(row, COL_SWITCH_OTHER_TID, switched->other_tid, UNKNOWN_ID);
}

static void process_loss(struct pipeline *pipeline, const struct event_context *event_context)
{
	const struct record *record = event_context->record;
	struct recording *recording = pipeline->importer.recording;
	const char *remedy = recording->reader->hints.lost_events;

	stack_joiner_process_record(&pipeline->stacks, record);
	call_tracker_process_loss(&pipeline->calls, record);
	if (record->lost)
		diagnostics_add(&recording->diagnostics, DIAGNOSTIC_LOST_EVENTS, record->lost,
				"events were lost when a buffer was full; %s", remedy);
	else
		diagnostics_add(&recording->diagnostics, DIAGNOSTIC_GAPS, 1,
				"an unknown number of events is missing at each of these gaps; %s",
				remedy);
	if (pipeline->filter && !is_selected_time_and_cpu(pipeline, record))
		return;

	const struct row row =
		add_auxiliary_row(pipeline, &pipeline->losses, ROLE_LOSS, event_context);

	row_set_unless(row, COL_LOSS_COUNT, (int64_t)record->lost, 0);
	row_set_unless(row, COL_LOSS_SINCE,
		       (int64_t)(idmap_get(&pipeline->last_ts_by_cpu_buffer,
					   record_get_cpu_buffer_id(record)) -
				 1),
		       -1);
}

static void process_non_event(struct pipeline *pipeline, const struct record *record)
{
	struct importer *importer = &pipeline->importer;

	switch (record->type) {
	case RECORD_MAP:
		if (record->map.context == CONTEXT_KERNEL)
			kernel_layout_add_map(&pipeline->kernel_layout, &record->map);
		resolver_process_record(importer->resolver, record);
		break;
	case RECORD_KSYMBOL:
		ksyms_process_record(importer->ksyms, &record->ksymbol);
		break;
	case RECORD_DEFERRED_CHAIN:
		stack_joiner_process_record(&pipeline->stacks, record);
		break;
	case RECORD_SWITCH:
	case RECORD_LOSS:
		(record->type == RECORD_LOSS ? process_loss : process_switch)(
			pipeline,
			&(struct event_context){
				record, thread_table_find_or_create(&importer->threads, record->pid,
								    record->tid) });
		break;
	default:
		thread_table_process_record(&importer->threads, record);
		resolver_process_record(importer->resolver, record);
	}
}

static bool report_progress(const struct pipeline *pipeline, GError **error)
{
	const struct import_options *options = pipeline->options;
	const struct recording *recording = pipeline->importer.recording;
	const struct import_progress progress = { pipeline->name, pipeline->events,
						  recording->bytes_read, recording->size };

	if (options->progress)
		options->progress(&progress, options->progress_data);
	return interrupt_check(error);
}

static bool process_record(struct record_sink *sink, const struct record *record, GError **error)
{
	struct pipeline *pipeline = (struct pipeline *)sink;

	if (!pipeline->importer.resolver)
		start_resolver(pipeline);
	if (pipeline->importer.boots && record->type != RECORD_MAP)
		boots_select_buffer(pipeline->importer.boots, record->buffer);
	if (record->type == RECORD_EVENT)
		process_event(pipeline, record);
	else
		process_non_event(pipeline, record);
	if (!trace_writer_flush_if_full(pipeline->importer.writer, error))
		return false;
	if (++pipeline->records % PROGRESS_INTERVAL)
		return true;
	return report_progress(pipeline, error);
}

static uint32_t get_filter_features(const struct filter *filter)
{
	if (!filter)
		return 0;
	return TRACE_FILTERED | (filter->cpus ? TRACE_FILTERED_CPUS : 0) |
	       (filter->pids || filter->tids || filter->comms ? TRACE_FILTERED_THREADS : 0);
}

bool pipeline_init(struct pipeline *pipeline, sqlite3 *db, struct recording *recording,
		   const char *name, struct kernel_search *search, GError **error)
{
	const struct import_options *options = search->options;
	struct trace_writer *writer =
		trace_writer_create(db, name, options->symbols.jobs > 1, error);
	struct importer *importer = &pipeline->importer;

	if (!writer)
		return false;
	*pipeline = (struct pipeline){
		.sink = { .deliver = process_record, .threaded = options->symbols.jobs > 1 },
		.importer = { recording, writer, writer->bulk, .ksyms = ksyms_create() },
		.options = options,
		.name = name,
		.search = search,
		.plans = g_ptr_array_new_with_free_func(plan_destroy),
		.decoder = g_new0(struct field_decoder, 1),
		.filter = filter_is_empty(options->filter) ? NULL : options->filter,
		.window = filter_get_window(options->filter, 0),
	};
	recording->features |= get_filter_features(pipeline->filter);
	pipeline->decoder->importer = importer;
	thread_table_init(&importer->threads, &recording->saved_comms,
			  recording->reader->idle_comm);
	importer->boots = boots_create(importer);
	stack_joiner_init(&pipeline->stacks, importer);
	call_tracker_init(&pipeline->calls, importer);
	return true;
}

void pipeline_deinit(struct pipeline *pipeline)
{
	struct importer *importer = &pipeline->importer;

	if (!importer->writer)
		return;
	call_tracker_deinit(&pipeline->calls);
	stack_joiner_deinit(&pipeline->stacks);
	g_ptr_array_unref(pipeline->plans);
	g_free(pipeline->decoder);
	idmap_deinit(&pipeline->last_ts_by_cpu_buffer);
	duplicate_detector_deinit(&importer->duplicates);
	g_clear_pointer(&importer->resolver, resolver_destroy);
	ksyms_destroy(importer->ksyms);
	task_history_destroy(pipeline->task_history);
	boots_destroy(importer->boots);
	kernel_symbols_deinit(&pipeline->kernel_symbols);
	kernel_layout_deinit(&pipeline->kernel_layout);
	thread_table_deinit(&importer->threads);
	trace_writer_destroy(importer->writer);
}

static void add_import_diagnostics(struct pipeline *pipeline)
{
	struct recording *recording = pipeline->importer.recording;

	for (size_t i = 0; i < pipeline->plans->len; i++) {
		const struct event_plan *plan = pipeline->plans->pdata[i];

		if (plan && plan->rows.fields.short_records)
			diagnostics_add(
				&recording->diagnostics, DIAGNOSTIC_SHORT_RECORDS,
				plan->rows.fields.short_records,
				"%s events lack fields that their format lists; those are NULL",
				plan->count.type->name);
	}
	if (pipeline->out_of_order)
		diagnostics_add(
			&recording->diagnostics, DIAGNOSTIC_OUT_OF_ORDER, pipeline->out_of_order,
			"events were recorded after later ones, so their ids do not follow their times");
	if (pipeline->importer.wants_kernel_names && !pipeline->kernel_symbols.kallsyms)
		kernel_symbols_report_missing(recording);
	if (recording->features & TRACE_FILTERED)
		diagnostics_add(&recording->diagnostics, DIAGNOSTIC_FILTERED, 1,
				"the trace contains only events that matched the import's filters");
	if (recording->features & TRACE_FILTERED_CPUS)
		diagnostics_add(
			&recording->diagnostics, DIAGNOSTIC_FILTERED_CPUS, 1,
			"a thread can move to an excluded CPU, so sleeps, waits and system calls are not timed");
	if (recording->features & TRACE_FILTERED_THREADS)
		diagnostics_add(
			&recording->diagnostics, DIAGNOSTIC_FILTERED_THREADS, 1,
			"other threads record a thread's wake-ups and the sched_switch to it, so those are not paired");
}

/* Corruption fails the import with --strict, or if no event was read. */
static bool check_damage(const struct pipeline *pipeline, GError **error)
{
	const GArray *diagnostics = pipeline->importer.recording->diagnostics.list;

	for (size_t i = 0; (pipeline->options->strict || !pipeline->events) && i < diagnostics->len;
	     i++) {
		const struct diagnostic *diagnostic =
			&g_array_index(diagnostics, struct diagnostic, i);

		if (diagnostic_table[diagnostic->type].severity == SEVERITY_CORRUPTION)
			return fail(error, "%s: %s",
				    pipeline->events ? "damaged" : "no event can be read",
				    diagnostic->detail);
	}
	return true;
}

static bool read_task_history(struct pipeline *pipeline, GError **error)
{
	const struct recording *recording = pipeline->importer.recording;
	const struct filter *filter = pipeline->filter;

	if ((recording->features & TRACE_TASK_RECORDS) || !filter ||
	    (!filter->comms && !filter->pids))
		return true;
	pipeline->task_history = task_history_read(recording, pipeline->options->formats, error);
	return pipeline->task_history != NULL;
}

bool pipeline_run(struct pipeline *pipeline, GError **error)
{
	struct importer *importer = &pipeline->importer;

	if (!read_task_history(pipeline, error))
		return false;
	if (!recording_read(importer->recording, &pipeline->sink, error))
		return false;
	if (!check_damage(pipeline, error))
		return false;
	if (!pipeline->events)
		load_kernel_symbols(pipeline);
	stack_joiner_finish(&pipeline->stacks);
	call_tracker_finish(&pipeline->calls);
	importer->writer->finishing = true;
	if (importer->resolver)
		resolver_finish(importer->resolver);
	if (importer->boots)
		boots_finish(importer->boots, &pipeline->kernel_symbols);
	add_import_diagnostics(pipeline);
	return trace_writer_finish(importer->writer, importer->threads.threads,
				   importer->threads.tasks, error);
}

bool pipeline_write_catalog(struct pipeline *pipeline, const struct file_identity *identity,
			    GError **error)
{
	const struct importer *importer = &pipeline->importer;
	const struct event_type_stats *const others[] = { &pipeline->calls.count,
							  &pipeline->switches, &pipeline->losses };
	sqlite3 *db = importer->writer->db;
	int64_t id;

	if (!catalog_add_trace(importer->writer, importer->recording, identity,
			       &pipeline->kernel_symbols, &id, error))
		return false;
	if (importer->boots && !boots_store(importer->boots, id, error))
		return false;
	for (size_t i = 0; i < pipeline->plans->len; i++) {
		const struct event_plan *plan = pipeline->plans->pdata[i];

		if (plan && plan->count.records &&
		    !catalog_add_event_type(db, id, &plan->count, error))
			return false;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
		if (others[i]->rows && !catalog_add_event_type(db, id, others[i], error))
			return false;
	}
	return true;
}
