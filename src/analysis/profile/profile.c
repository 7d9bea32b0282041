#include "analysis/profile/profile.h"

#include "analysis/profile/profile_calls.h"
#include "analysis/profile/profile_histogram.h"
#include "analysis/profile/profile_sleeps.h"
#include "base/cleanup.h"
#include "formats/reader_table.h"
#include "store/read/fault_types.h"

#include <linux/perf_event.h>

static struct profile_group get_task_group(const struct profile *profile,
					   const struct stored_task *task)
{
	const struct stored_thread *thread = task->thread;

	return (struct profile_group){
		.comm = profile->split & SPLIT_COMM && task->comm
				? g_string_chunk_insert_const(profile->histogram->comms, task->comm)
				: NULL,
		.pid = profile->split & SPLIT_PID ? thread->pid : UNKNOWN_ID,
		.tid = profile->split & SPLIT_TID ? thread->tid : UNKNOWN_ID,
	};
}

/* Tasks with equal values for the split keys share their histogram entries. */
static void group_tasks(struct profile *profile)
{
	const struct trace *trace = profile->trace;
	CLEANUP(digest_table_deinit) struct digest_table groups = { 0 };

	profile->histogram->group_of_task = g_new(uint32_t, trace->task_count);
	for (size_t i = 0; i < trace->task_count; i++) {
		const struct profile_group group = get_task_group(profile, &trace->tasks[i]);
		const int64_t key[] = { (intptr_t)group.comm, group.pid, group.tid };
		uint32_t *first =
			digest_table_find_or_insert(&groups, digest_compute(key, sizeof(key), 0));

		if (!*first)
			*first = i + 1;
		profile->histogram->group_of_task[i] = *first - 1;
	}
}

enum event_column {
	EVENT_COLUMN_STACK,
	EVENT_COLUMN_LEAF,
	EVENT_COLUMN_PERIOD,
};

static enum leaf_source get_leaf_source(const struct profile *profile,
					const struct stored_type *type)
{
	if (type->layout->fault >= FAULT_USER &&
	    (profile->histogram->is_fault_profile || !type->sampled))
		return LEAF_FAULT_FRAME;
	return type->sampled ? LEAF_SAMPLED_FRAME : LEAF_FUNCTION_NAME;
}

static void add_event(struct profile *profile, const struct scan_row *row)
{
	const struct sampling *sampling = &row->type->sampling;
	struct histogram_key key = histogram_key_from_row(profile, row);
	uint64_t weight = row->type->sampled ? scan_get_integer(row, EVENT_COLUMN_PERIOD) : 1;

	if (!weight && scan_is_null(row, EVENT_COLUMN_PERIOD))
		weight = sampling->frequency_mode ? 1 : MAX(sampling->period, 1);
	key.stack = scan_get_integer(row, EVENT_COLUMN_STACK);
	key.leaf_source = get_leaf_source(profile, row->type);
	key.frame = scan_get_integer(row, EVENT_COLUMN_LEAF);
	profile_histogram_add(profile->histogram, key, weight);
}

static bool add_event_type(const struct profile *profile, struct scan *scan,
			   const struct stored_type *type, void *tag, GError **error)
{
	const enum leaf_source leaf_source = get_leaf_source(profile, type);
	const char *const columns[] = { [LEAF_SAMPLED_FRAME] = "frame",
					[LEAF_FAULT_FRAME] = "site",
					[LEAF_FUNCTION_NAME] =
						profile_get_function_column(type) ?: "" };

	return scan_add(scan, type, SCAN_COLUMNS("stack", columns[leaf_source], "period"), tag,
			error);
}

static bool aggregate_events(struct profile *profile, const struct filter *filter,
			     const GPtrArray *types, GError **error)
{
	g_autoptr(Scan) scan = scan_create(profile->trace, filter, error);
	g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);

	if (!scan)
		return false;
	scan_enable_read_ahead(scan);
	for (size_t i = 0; i < types->len; i++) {
		const struct stored_type *type = types->pdata[i];

		if (g_hash_table_add(tables, (void *)type->layout) &&
		    !add_event_type(profile, scan, type, NULL, error))
			return false;
	}
	for (const struct scan_row *row; (row = scan_next(scan));)
		add_event(profile, row);
	return scan_finish(scan, error);
}

/* A type can count in one CPU mode only, if another type has the faults of the other mode. */
static bool is_counted_fault(struct stack_table *stacks, const struct scan_row *row)
{
	const struct fault_type *type = row->tag;

	if (type->counted_modes == type->recorded_modes)
		return true;

	const struct frame *frame =
		stack_table_get_frame(stacks, scan_get_integer(row, EVENT_COLUMN_LEAF));

	return type->counted_modes & fault_type_get_mode(type, frame);
}

static bool scan_faults(struct profile *profile, struct scan *scan, GError **error)
{
	g_autoptr(StackTable) stacks = stack_table_create(profile->trace, error);

	if (!stacks)
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		if (is_counted_fault(stacks, row))
			add_event(profile, row);
	}
	if (!scan_finish(scan, error))
		return false;
	return stack_table_finish(stacks, error);
}

static bool aggregate_faults(struct profile *profile, const struct filter *filter, GError **error)
{
	g_autoptr(GArray) types = fault_types_load(profile->trace, filter, error);

	if (!types)
		return false;

	g_autoptr(Scan) scan = scan_create(profile->trace, filter, error);

	if (!scan)
		return false;
	scan_enable_read_ahead(scan);
	for (size_t i = 0; i < types->len; i++) {
		struct fault_type *type = fault_types_get(types, i);

		if (type->counted_modes && !add_event_type(profile, scan, type->type, type, error))
			return false;
	}
	return scan_faults(profile, scan, error);
}

static bool is_time_event(const struct stored_type *type)
{
	if (profile_is_off_cpu_event(type))
		return true;
	return type->sampled && type->sampling.type == PERF_TYPE_SOFTWARE &&
	       (type->sampling.config == PERF_COUNT_SW_CPU_CLOCK ||
		type->sampling.config == PERF_COUNT_SW_TASK_CLOCK);
}

static bool aggregate_source(struct profile *profile, const struct profile_request *request,
			     const GPtrArray *types, GError **error)
{
	profile->timed = !profile->trace->ticks;
	switch (profile->source) {
	case PROFILE_CALLS:
		profile->event = "function_graph";
		profile->noun = "calls";
		return aggregate_calls(profile, request->filter, error);
	case PROFILE_OFF_CPU:
		profile->event = "off-cpu";
		if (profile_is_off_cpu_event(profile->type)) {
			profile->noun = "samples"; /* a summary sample covers many sleeps */
			if (request->source == PROFILE_FAULTS)
				return aggregate_faults(profile, request->filter, error);
			return aggregate_events(profile, request->filter, types, error);
		}
		profile->noun = "sleeps";
		return aggregate_sleeps(profile, request, error);
	default:
		profile->noun = profile->type->sampled ? "samples" : "events";
		profile->timed = is_time_event(profile->type);
		if (request->source == PROFILE_FAULTS)
			return aggregate_faults(profile, request->filter, error);
		return aggregate_events(profile, request->filter, types, error);
	}
}

struct profile *profile_create(struct trace *trace, const struct profile_request *request,
			       GError **error)
{
	g_autoptr(Profile) profile = g_new0(struct profile, 1);

	profile->trace = trace;
	profile->split = request->split;
	profile->notes = g_ptr_array_new_with_free_func(g_free);
	profile->histogram = profile_histogram_create();
	profile->histogram->is_fault_profile = request->source == PROFILE_FAULTS;

	g_autoptr(GPtrArray) types = profile_select_event(profile, request, error);

	if (!types)
		return NULL;
	if (!trace_load_threads(trace, error))
		return NULL;
	group_tasks(profile);
	if (profile->source != PROFILE_CALLS)
		profile->histogram->first_stack = trace->ranges[SPACE_STACKS].first;
	profile->view = stack_view_create(trace, error);
	if (!profile->view)
		return NULL;
	if (!aggregate_source(profile, request, types, error))
		return NULL;
	profile_histogram_finalize(profile);
	if (profile->source != PROFILE_CALLS)
		stack_view_expect_stacks(profile->view, profile->count);
	return g_steal_pointer(&profile);
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	stack_view_destroy(profile->view);
	profile_histogram_destroy(profile->histogram);
	g_ptr_array_unref(profile->notes);
	g_free(profile);
}

static const struct display_stack *get_entry_stack(struct profile *profile,
						   struct histogram_key key)
{
	if (profile->source == PROFILE_CALLS)
		return get_call_stack(profile, key.stack);
	if (key.leaf_source == LEAF_FAULT_FRAME)
		return stack_view_get_fault_stack(profile->view, key.stack, key.frame);
	if (key.leaf_source == LEAF_FUNCTION_NAME && !key.stack)
		return stack_view_get_function_stack(profile->view, key.frame);
	return stack_view_get_stack(profile->view, key.stack,
				    key.leaf_source == LEAF_SAMPLED_FRAME ? key.frame : 0);
}

const struct profile_item *profile_get_item(struct profile *profile, size_t index)
{
	const struct histogram_entry *entry =
		profile_histogram_get_entry(profile->histogram, index);
	const struct histogram_key key = entry->key;
	struct profile_item *item = &profile->item;

	item->stack = *get_entry_stack(profile, key);
	item->group = get_task_group(profile, &profile->trace->tasks[key.task]);
	item->group.cpu = key.cpu < 0 ? UNKNOWN_ID : key.cpu;
	item->group.irq = key.irq;
	if (profile->split & SPLIT_IRQ && !key.irq)
		item->group.irq =
			irq_level_from_stack(&profile->histogram->irq_by_function, &item->stack);
	item->weight = entry->weight;
	item->samples = entry->samples;
	if (index == profile->visited) {
		profile->visited++;
		profile->truncated_weight += item->stack.truncated ? item->weight : 0;
	}
	return item;
}

const char *profile_format_record_command(const struct profile *profile)
{
	if (profile->source == PROFILE_OFF_CPU &&
	    trace_has_feature(profile->trace, TRACE_EVENT_ATTRS))
		return OFF_CPU_RECIPE;
	return reader_get_hints(profile->trace->format)->stack_command;
}

bool profile_finish(struct profile *profile, GError **error)
{
	return stack_view_finish(profile->view, error);
}
