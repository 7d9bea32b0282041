#include "import/trackers/fault_classifier.h"

#include <linux/perf_event.h>

#define X86_PRESENT 0x01
#define X86_WRITE 0x02
#define X86_FETCH 0x10
#define X86_CODE_MASK (X86_PRESENT | X86_WRITE | X86_FETCH)

/* RISC-V's error code is the exception's cause. */
#define RISCV_FETCH 12
#define RISCV_LOAD 13
#define RISCV_STORE 15

/* A 32-bit kernel is loaded just above the split, which is a multiple of 1 GiB. */
#define KERNEL_SPLIT_MASK_32 0xc0000000

static bool has_machine_prefix(const struct trace *trace, const char *prefix)
{
	return trace->machine && g_str_has_prefix(trace->machine, prefix);
}

/* Returns 0 if unknown. On s390 the user and kernel address spaces overlap. */
static uint64_t get_kernel_floor(const struct trace *trace)
{
	if (has_machine_prefix(trace, "s390"))
		return 0;
	return trace->long_size == 4 ? trace->kernel_start & KERNEL_SPLIT_MASK_32 : 1ULL << 63;
}

static unsigned int get_recorded_modes(const struct stored_type *type)
{
	unsigned int modes = FAULT_MODE_ALL;

	if (type->layout->fault == FAULT_KERNEL || type->sampling.exclude_user)
		modes &= ~FAULT_MODE_USER;
	if (type->layout->fault == FAULT_USER || type->sampling.exclude_kernel)
		modes &= ~FAULT_MODE_KERNEL;
	return modes;
}

/* Event types with equal names share a table, and so one classification. */
static GArray *collect_types(const struct trace *trace)
{
	g_autoptr(GHashTable) layouts = g_hash_table_new(NULL, NULL);
	GArray *types = g_array_new(FALSE, FALSE, sizeof(struct fault_type));

	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (!type->layout || !type->layout->fault)
			continue;
		if (!g_hash_table_add(layouts, (void *)type->layout))
			continue;

		const struct fault_type fault_type = {
			.type = type,
			.recorded_modes = get_recorded_modes(type),
			.only_counts = type->sampled && !type->sampling.period,
			.kernel_floor = get_kernel_floor(trace),
			.code_mask = has_machine_prefix(trace, "riscv") ? -1 : X86_CODE_MASK,
		};

		g_array_append_val(types, fault_type);
	}
	return types;
}

/* Lower is better: the bits are the criteria, from the most significant. */
static unsigned int get_rank_key(const struct stored_type *type)
{
	const enum fault_source source = type->layout->fault;
	const bool lacks_address =
		type->sampled && !(type->sampling.sample_type & PERF_SAMPLE_ADDR);

	return (source == FAULT_MAJOR) << 4 | !stored_type_is_complete(type) << 3 |
	       (source == FAULT_MINOR) << 2 | (source == FAULT_ANY) << 1 | lacks_address;
}

/* g_array_sort() is stable, so equal keys stay in the order of the trace's types. */
static int compare_ranks(const void *a, const void *b)
{
	return (int)get_rank_key(((const struct fault_type *)a)->type) -
	       (int)get_rank_key(((const struct fault_type *)b)->type);
}

/* Returns the modes in which every event of `source` was recorded. */
static unsigned int get_complete_modes(const GArray *types, enum fault_source source)
{
	unsigned int modes = 0;

	for (size_t i = 0; i < types->len; i++) {
		const struct fault_type *type = fault_types_get(types, i);

		if (type->type->layout->fault == source && stored_type_is_complete(type->type))
			modes |= type->recorded_modes;
	}
	return modes;
}

/* Returns the outcome of a fault that no minor-faults or major-faults event completes. */
static enum fault_outcome get_default_outcome(const struct trace *trace, const GArray *types,
					      const struct fault_type *type)
{
	const struct layout *layout = type->type->layout;

	if (layout_is_fault_completion(layout))
		return layout->fault == FAULT_MAJOR ? OUTCOME_MAJOR : OUTCOME_MINOR;
	if (!stored_type_is_complete(type->type))
		return OUTCOME_UNKNOWN;
	if (type->recorded_modes & ~get_complete_modes(types, FAULT_MAJOR))
		return OUTCOME_UNKNOWN;
	if (type->recorded_modes & ~get_complete_modes(types, FAULT_MINOR))
		return OUTCOME_MINOR;
	return trace_count_rows(trace, ROLE_LOSS) ? OUTCOME_MINOR : OUTCOME_FAILED;
}

static bool insert_type(const struct trace *trace, const struct fault_type *type, int64_t rank,
			GError **error)
{
	struct table_row row = { 0 };

	row.values[COL_FAULT_TYPE_TABLE_ID] = value_integer(type->type->layout->id);
	row.values[COL_FAULT_TYPE_LAST_ID] = value_integer(trace->ranges[SPACE_ROWS].last);
	row.values[COL_FAULT_TYPE_TRACE_ID] = value_integer(trace->id);
	row.values[COL_FAULT_TYPE_RANK] = value_integer(rank);
	row.values[COL_FAULT_TYPE_RECORDED_MODES] = value_integer(type->recorded_modes);
	row.values[COL_FAULT_TYPE_COUNTED_MODES] = value_integer(type->counted_modes);
	row.values[COL_FAULT_TYPE_OUTCOME] = value_integer(type->outcome);
	row.values[COL_FAULT_TYPE_ONLY_COUNTS] = value_integer(type->only_counts);
	row.values[COL_FAULT_TYPE_KERNEL_FLOOR] =
		value_integer_or_null(type->kernel_floor, (int64_t)type->kernel_floor);
	row.values[COL_FAULT_TYPE_CODE_MASK] = value_integer(type->code_mask);
	return table_insert(trace->db, &fault_types_spec, &row, error);
}

static bool insert_code(const struct trace *trace, int64_t code, enum fault_access access,
			struct value present, GError **error)
{
	struct table_row row = { 0 };

	row.values[COL_FAULT_CODE_TRACE_ID] = value_integer(trace->id);
	row.values[COL_FAULT_CODE_CODE] = value_integer(code);
	row.values[COL_FAULT_CODE_ACCESS] = value_text(fault_access_names[access]);
	row.values[COL_FAULT_CODE_PRESENT] = present;
	return table_insert(trace->db, &fault_codes_spec, &row, error);
}

static bool insert_riscv_codes(const struct trace *trace, GError **error)
{
	if (!insert_code(trace, RISCV_FETCH, ACCESS_EXEC, value_null(), error))
		return false;
	if (!insert_code(trace, RISCV_LOAD, ACCESS_READ, value_null(), error))
		return false;
	return insert_code(trace, RISCV_STORE, ACCESS_WRITE, value_null(), error);
}

static bool insert_x86_codes(const struct trace *trace, GError **error)
{
	for (int64_t code = 0; code <= X86_CODE_MASK; code++) {
		const enum fault_access data_access = code & X86_WRITE ? ACCESS_WRITE : ACCESS_READ;
		const enum fault_access access = code & X86_FETCH ? ACCESS_EXEC : data_access;

		if (code & ~X86_CODE_MASK)
			continue;
		if (!insert_code(trace, code, access, value_integer(code & X86_PRESENT), error))
			return false;
	}
	return true;
}

static bool insert_rows(const struct trace *trace, const GArray *types, GError **error)
{
	bool has_tracepoints = false;

	for (size_t i = 0; i < types->len; i++) {
		const struct fault_type *type = fault_types_get(types, i);

		if (!insert_type(trace, type, (int64_t)i, error))
			return false;
		has_tracepoints |= layout_is_fault_tracepoint(type->type->layout);
	}
	if (!has_tracepoints)
		return true;
	if (has_machine_prefix(trace, "riscv"))
		return insert_riscv_codes(trace, error);
	return insert_x86_codes(trace, error);
}

GArray *fault_classifier_run(const struct trace *trace, GError **error)
{
	g_autoptr(GArray) types = collect_types(trace);

	g_array_sort(types, compare_ranks);
	fault_types_assign_modes(types);
	for (size_t i = 0; i < types->len; i++) {
		struct fault_type *type = fault_types_get(types, i);

		type->outcome = get_default_outcome(trace, types, type);
	}
	if (!insert_rows(trace, types, error))
		return NULL;
	return g_steal_pointer(&types);
}
