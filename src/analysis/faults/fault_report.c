#include "analysis/faults/fault_report.h"

#include "base/text.h"

#define FIXED_COLUMNS 5
#define TIME_COLUMNS 2 /* the last of the fixed columns; only for FAULTS_BY_TIME */

enum {
	COUNTER_FAULTS,
	COUNTER_MAJOR,
	COUNTER_TIMED, /* faults with a duration */
	COUNTER_DURATION,
};

static void add_fault(struct fault_report *report, const struct fault *fault, struct value duration)
{
	const uint64_t major = fault->outcome == OUTCOME_MAJOR ? fault->weight : 0;
	struct fault_totals *totals = &report->totals;
	struct value keys[FAULT_KEY_COUNT];

	for (size_t i = 0; i < report->keys.count; i++) {
		const enum fault_key key = report->keys.list[i];

		keys[i] = key == FAULT_KEY_STACK
				  ? value_text(stack_texts_get(&report->stacks, fault->stack_id))
				  : fault_key_get_value(fault, key);
		totals->with_key[key] += keys[i].type == VALUE_NULL ? 0 : fault->weight;
	}

	struct fault_group *group = fault_groups_find(report->groups, keys);

	group->counts[COUNTER_FAULTS] += fault->weight;
	group->counts[COUNTER_MAJOR] += major;
	group->flag |= fault->outcome != OUTCOME_UNKNOWN;
	if (duration.type != VALUE_NULL) {
		group->counts[COUNTER_TIMED]++;
		group->counts[COUNTER_DURATION] += (uint64_t)duration.integer;
		totals->with_duration++;
	}
	totals->faults += fault->weight;
	totals->kernel_mode += fault->kernel_mode ? fault->weight : 0;
	totals->major += major;
	totals->with_outcome += fault->outcome == OUTCOME_UNKNOWN ? 0 : fault->weight;
}

bool fault_report_init(struct fault_report *report, const struct trace *trace,
		       struct fault_reader *reader, const struct fault_keys *keys, GError **error)
{
	*report =
		(struct fault_report){ .keys = *keys,
				       .groups = fault_groups_create(keys->count),
				       .duration_unit = trace->ticks ? UNIT_PLAIN : UNIT_DURATION };
	if (!stack_texts_init(&report->stacks, trace, error))
		return false;
	for (const struct fault *fault; (fault = fault_reader_next(reader));)
		add_fault(report, fault, fault_reader_get_duration(reader));
	if (!fault_reader_finish(reader, error))
		return false;
	return stack_texts_finish(&report->stacks, error);
}

void fault_report_deinit(struct fault_report *report)
{
	g_clear_pointer(&report->groups, fault_groups_destroy);
	stack_texts_deinit(&report->stacks);
}

static uint64_t get_fault_count(const struct fault_group *group)
{
	return group->counts[COUNTER_FAULTS];
}

static uint64_t get_total_duration(const struct fault_group *group)
{
	return group->counts[COUNTER_DURATION];
}

static size_t get_fixed_column_count(enum fault_order order)
{
	return order == FAULTS_BY_TIME ? FIXED_COLUMNS : FIXED_COLUMNS - TIME_COLUMNS;
}

static bool write_group(const struct fault_report *report, const struct fault_group *group,
			enum fault_order order, struct row_sink *sink, GError **error)
{
	const uint64_t count = get_fault_count(group), timed_count = group->counts[COUNTER_TIMED];
	struct value values[FIXED_COLUMNS + FAULT_KEY_COUNT] = {
		value_integer((int64_t)count),
		value_real(100.0 * (double)count / (double)report->totals.faults),
		value_integer_or_null(group->flag, (int64_t)group->counts[COUNTER_MAJOR]),
		value_integer_or_null(timed_count, (int64_t)get_total_duration(group)),
		value_integer((int64_t)(count - timed_count)),
	};

	memcpy(values + get_fixed_column_count(order), group->keys,
	       report->keys.count * sizeof(*values));
	return sink->row(sink, values, error);
}

bool fault_report_write_rows(struct fault_report *report, enum fault_order order, uint64_t limit,
			     struct row_sink *sink, GError **error)
{
	const GPtrArray *groups = fault_groups_sort(
		report->groups, order == FAULTS_BY_TIME ? get_total_duration : get_fault_count);
	const size_t fixed_count = get_fixed_column_count(order);
	struct column columns[FIXED_COLUMNS + FAULT_KEY_COUNT] = {
		{ .name = "faults" },  { .name = "percent", .unit = UNIT_PERCENT },
		{ .name = "major" },   { .name = "time", .unit = report->duration_unit },
		{ .name = "untimed" },
	};

	for (size_t i = 0; i < report->keys.count; i++)
		columns[fixed_count + i] = fault_key_get_column(report->keys.list[i]);

	bool ok = sink->begin(sink, columns, fixed_count + report->keys.count, error);

	for (size_t i = 0; ok && i < MIN(groups->len, limit); i++)
		ok = write_group(report, groups->pdata[i], order, sink, error);
	return ok;
}

void fault_get_columns(const struct trace *trace, struct column columns[FAULT_COLUMNS])
{
	const struct column all[FAULT_COLUMNS] = {
		{ "id" },
		{ "ts", trace && trace->ticks ? UNIT_PLAIN : UNIT_TIMESTAMP },
		{ "tid", .optional = true },
		{ "comm" },
		{ "mode" },
		{ "access" },
		{ "major", .optional = true },
		{ "period", .optional = true },
		{ "address", UNIT_ADDRESS },
		{ "ip", UNIT_ADDRESS, .optional = true },
		{ "symbol" },
		{ "dso", .optional = true },
		{ "region" },
	};

	memcpy(columns, all, sizeof(all));
}

void fault_get_values(const struct fault *fault, struct value values[FAULT_COLUMNS])
{
	const struct value all[FAULT_COLUMNS] = {
		value_integer(fault->id),
		fault->ts ? value_integer(fault->ts) : value_null(),
		fault_key_get_value(fault, FAULT_KEY_TID),
		fault_key_get_value(fault, FAULT_KEY_COMM),
		fault_key_get_value(fault, FAULT_KEY_MODE),
		fault_key_get_value(fault, FAULT_KEY_ACCESS),
		fault->outcome ? value_integer(fault->outcome == OUTCOME_MAJOR) : value_null(),
		value_integer(fault->weight),
		fault->has_address ? value_integer((int64_t)fault->address) : value_null(),
		fault->count_only ? value_null() : value_integer((int64_t)fault->ip),
		fault_key_get_value(fault, FAULT_KEY_SYMBOL),
		fault_key_get_value(fault, FAULT_KEY_DSO),
		fault_key_get_value(fault, FAULT_KEY_REGION),
	};

	memcpy(values, all, sizeof(all));
}

bool fault_write_list_rows(const struct trace *trace, struct fault_reader *reader, uint64_t limit,
			   struct row_sink *sink, GError **error)
{
	struct column columns[FAULT_COLUMNS + 1];
	struct value values[FAULT_COLUMNS + 1];

	fault_get_columns(trace, columns);
	columns[FAULT_COLUMNS] =
		(struct column){ .name = "dur", .unit = trace->ticks ? UNIT_PLAIN : UNIT_DURATION };

	bool ok = sink->begin(sink, columns, G_N_ELEMENTS(columns), error);

	for (const struct fault *fault; ok && limit-- && (fault = fault_reader_next(reader));) {
		fault_get_values(fault, values);
		values[FAULT_COLUMNS] = fault_reader_get_duration(reader);
		ok = sink->row(sink, values, error);
	}
	if (!ok)
		return false;
	return fault_reader_finish(reader, error);
}

static void append_sampling(GString *text, const struct sampling *sampling)
{
	if (sampling->frequency_mode) {
		g_string_append(text, ", sampled by frequency");
	} else if (sampling->period > 1) {
		g_string_append(text, ", sampled 1 in ");
		text_append_count(text, sampling->period);
	} else {
		g_string_append(text, ", read with another event's samples");
	}
}

void fault_method_append(GString *text, const struct trace *trace,
			 const struct fault_method *method)
{
	const struct stored_type *sampled = NULL;

	g_string_append(text, trace->format);
	for (size_t i = 0; i < method->types->len; i++) {
		const struct stored_type *type = method->types->pdata[i];

		g_string_append(g_string_append(text, i ? " and " : ", "), type->name);
		if (!stored_type_is_complete(type))
			sampled = type;
	}
	if (sampled)
		append_sampling(text, &sampled->sampling);
	if (!method->has_addresses)
		g_string_append(text, ", without addresses");
}
