#include "analysis/faults/fault_reader.h"

#include "store/read/scan.h"

/* The high nibble of common_preempt_count is the migrate-disable depth. */
#define PREEMPT_DEPTH_MASK 0x0f

enum {
	FAULT_COLUMN_STACK,
	FAULT_COLUMN_PERIOD,
	FAULT_COLUMN_ADDRESS,
	FAULT_COLUMN_IP,
	FAULT_COLUMN_FRAME,
	FAULT_COLUMN_REGION,
	FAULT_COLUMN_ERROR_CODE
};

struct fault_reader {
	struct trace *trace;
	struct scan *scan;
	struct stack_table *stacks;
	struct fault_method method;
	GArray *types; /* of struct fault_type */
	struct stored_faults stored;
	struct fault_result result; /* of `fault` */
	struct fault fault;
};

enum fault_detail trace_get_fault_detail(const struct trace *trace, const struct filter *filter)
{
	enum fault_detail detail = FAULTS_NONE;

	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (type->layout && type->layout->fault && type->rows &&
		    filter_has_event(filter, type->system, type->name))
			detail = MAX(detail,
				     stored_type_is_complete(type) ? FAULTS_ALL : FAULTS_SAMPLED);
	}
	return detail;
}

bool trace_has_faults(const struct trace *trace)
{
	return trace_get_fault_detail(trace, NULL) != FAULTS_NONE;
}

static enum fault_stage merge_stage(enum fault_stage stage, enum fault_source fault)
{
	if (fault == FAULT_MINOR)
		return stage == STAGE_MAJOR ? STAGE_COMPLETED : STAGE_MINOR;
	if (fault == FAULT_MAJOR)
		return stage == STAGE_MINOR ? STAGE_COMPLETED : STAGE_MAJOR;
	return fault == FAULT_ANY ? STAGE_HANDLER : STAGE_EXCEPTION;
}

/* An event that never occurred has no stored type, which is common for major faults. */
static bool has_major_faults_enabled(const struct trace *trace, const struct filter *filter)
{
	return trace_has_feature(trace, TRACE_MAJOR_FAULTS_ENABLED) &&
	       filter_has_event(filter, NULL, "major-faults");
}

static void add_to_method(struct fault_method *method, const struct fault_type *type)
{
	const struct layout *layout = type->type->layout;

	g_ptr_array_add(method->types, (void *)type->type);
	method->rows += type->type->rows;
	method->sampled |= !stored_type_is_complete(type->type);
	method->only_counts |= type->only_counts;
	method->has_addresses &= !!layout_find(layout, fault_columns_from_layout(layout).address);
	if (type->counted_modes & FAULT_MODE_USER)
		method->stages[0] = merge_stage(method->stages[0], layout->fault);
	if (type->counted_modes & FAULT_MODE_KERNEL)
		method->stages[1] = merge_stage(method->stages[1], layout->fault);
}

static bool add_type(struct fault_reader *reader, const struct fault_type *type, GError **error)
{
	const struct fault_columns names = fault_columns_from_layout(type->type->layout);

	if (!type->counted_modes)
		return true;
	add_to_method(&reader->method, type);
	return scan_add(reader->scan, type->type,
			SCAN_COLUMNS("stack", "period", names.address, names.ip, names.frame,
				     "region", "f_error_code"),
			(void *)type, error);
}

static int compare_table_ids(const void *a, const void *b)
{
	const int64_t a_id = ((const struct fault_type *)a)->type->layout->id;
	const int64_t b_id = ((const struct fault_type *)b)->type->layout->id;

	return (a_id > b_id) - (a_id < b_id);
}

static bool add_types(struct fault_reader *reader, const struct filter *filter, GError **error)
{
	struct fault_method *method = &reader->method;

	reader->types = fault_types_load(reader->trace, filter, error);
	if (!reader->types)
		return false;
	/* Headings name the types in the order of their first events. */
	g_array_sort(reader->types, compare_table_ids);
	method->has_addresses = true;
	for (size_t i = 0; i < reader->types->len; i++) {
		if (!add_type(reader, fault_types_get(reader->types, i), error))
			return false;
	}
	for (size_t mode = 0; mode < G_N_ELEMENTS(method->stages); mode++) {
		if (method->stages[mode] == STAGE_MINOR &&
		    has_major_faults_enabled(reader->trace, filter))
			method->stages[mode] = STAGE_COMPLETED;
	}
	return true;
}

struct fault_reader *fault_reader_create(struct trace *trace, const struct filter *filter,
					 GError **error)
{
	g_autoptr(FaultReader) reader = g_new0(struct fault_reader, 1);

	reader->trace = trace;
	reader->method.types = g_ptr_array_new();
	reader->scan = scan_create(trace, filter, error);
	reader->stacks = reader->scan ? stack_table_create(trace, error) : NULL;
	if (!reader->stacks)
		return NULL;
	if (!stored_faults_init(&reader->stored, trace, error))
		return NULL;
	if (!add_types(reader, filter, error))
		return NULL;
	return g_steal_pointer(&reader);
}

void fault_reader_destroy(struct fault_reader *reader)
{
	if (!reader)
		return;
	scan_destroy(reader->scan);
	g_clear_pointer(&reader->stacks, stack_table_destroy);
	g_clear_pointer(&reader->types, g_array_unref);
	stored_faults_deinit(&reader->stored);
	g_ptr_array_unref(reader->method.types);
	g_free(reader);
}

const struct fault_method *fault_reader_get_method(const struct fault_reader *reader)
{
	return &reader->method;
}

struct stack_table *fault_reader_get_stack_table(struct fault_reader *reader)
{
	return reader->stacks;
}

static enum fault_access get_access(const struct fault_reader *reader, const struct scan_row *row)
{
	if (scan_is_null(row, FAULT_COLUMN_ERROR_CODE))
		return ACCESS_UNKNOWN;
	return stored_faults_get_access(&reader->stored, row->tag,
					scan_get_integer(row, FAULT_COLUMN_ERROR_CODE));
}

static void read_fault(struct fault_reader *reader, const struct scan_row *row)
{
	const struct fault_type *type = row->tag;
	const struct frame *frame =
		stack_table_get_frame(reader->stacks, scan_get_integer(row, FAULT_COLUMN_FRAME));
	const uint64_t address = (uint64_t)scan_get_integer(row, FAULT_COLUMN_ADDRESS);
	const int64_t period = scan_get_integer(row, FAULT_COLUMN_PERIOD);

	reader->result = stored_faults_read_result(&reader->stored, type, row->id);
	reader->fault = (struct fault){
		.id = row->id,
		.ts = row->ts,
		.address = address,
		.ip = (uint64_t)scan_get_integer(row, FAULT_COLUMN_IP),
		.frame = frame,
		.region = stack_table_get_name(reader->stacks,
					       scan_get_integer(row, FAULT_COLUMN_REGION)),
		.task = row->task,
		.stack_id = (uint32_t)scan_get_integer(row, FAULT_COLUMN_STACK),
		.weight = (uint32_t)CLAMP(period, 1, UINT32_MAX),
		.cpu = (int16_t)MAX(row->context.cpu, -1),
		.preempt_count = row->context.preempt_count & PREEMPT_DEPTH_MASK,
		.access = get_access(reader, row),
		.outcome = reader->result.outcome,
		.kernel_mode = fault_type_get_mode(type, frame) == FAULT_MODE_KERNEL,
		.has_address = address || !scan_is_null(row, FAULT_COLUMN_ADDRESS),
		.kernel_address = fault_type_is_kernel_address(type, address),
		.in_interrupt = row->context.flags & (TRACE_FLAG_HARDIRQ | TRACE_FLAG_NMI),
	};
}

static void clear_fault_location(struct fault_reader *reader)
{
	const struct fault *fault = &reader->fault;

	reader->fault = (struct fault){ .id = fault->id,
					.ts = fault->ts,
					.frame = stack_table_get_frame(reader->stacks, 0),
					.task = fault->task,
					.weight = fault->weight,
					.cpu = fault->cpu,
					.outcome = fault->outcome,
					.count_only = true };
}

const struct fault *fault_reader_next(struct fault_reader *reader)
{
	for (const struct scan_row *row; (row = scan_next(reader->scan));) {
		const struct fault_type *type = row->tag;

		read_fault(reader, row);
		if (!(type->counted_modes & fault_type_get_mode(type, reader->fault.frame)))
			continue;
		if (type->only_counts)
			clear_fault_location(reader);
		return &reader->fault;
	}
	return NULL;
}

struct value fault_reader_get_duration(const struct fault_reader *reader)
{
	return value_integer_or_null(reader->result.has_dur, reader->result.dur);
}

bool fault_reader_finish(struct fault_reader *reader, GError **error)
{
	if (!stored_faults_finish(&reader->stored, error))
		return false;
	if (!scan_finish(reader->scan, error))
		return false;
	return stack_table_finish(reader->stacks, error);
}

const char *fault_get_access_name(const struct fault *fault)
{
	return fault_access_names[fault->access];
}

const char *fault_get_mode_name(const struct fault *fault)
{
	return fault->count_only
		       ? NULL
		       : context_get_name(fault->kernel_mode ? CONTEXT_KERNEL : CONTEXT_USER);
}
