#include "analysis/diff/faults/fault_diff_rows.h"

#include "analysis/diff/path_aliases.h"
#include "base/cleanup.h"

bool fault_diff_write_cause_rows(const struct fault_diff *diff, struct row_sink *sink,
				 GError **error)
{
	static const struct column columns[] = { { "cause" }, { "a" }, { "b" }, { "explanation" } };
	const bool paired = !diff->sides[0].method->sampled && !diff->sides[1].method->sampled;
	bool ok = sink->begin(sink, columns, G_N_ELEMENTS(columns), error);

	for (enum fault_cause cause = 0; ok && cause < CAUSE_COUNT; cause++) {
		const uint64_t a = diff->sides[0].by_cause[cause],
			       b = diff->sides[1].by_cause[cause];

		if (a || b || (paired && (cause == CAUSE_MATCHED || cause == CAUSE_UNMATCHED)))
			ok = sink->row(sink,
				       (const struct value[]){
					       value_text(fault_cause_names[cause]),
					       value_integer((int64_t)a), value_integer((int64_t)b),
					       value_text(fault_diff_explain(diff, cause)) },
				       error);
	}
	return ok;
}

/*
 * During an exec, perf already reports the new comm and ftrace still the old one. Only the
 * tracepoints record the access type. Use the partner's value, so that a pair stays in one group.
 */
static struct value get_key_value(const struct fault_diff *diff, int s,
				  const struct diff_fault *item, enum fault_key key)
{
	const struct diff_side *other = &diff->sides[!s];
	const bool use_partner =
		key == FAULT_KEY_COMM
			? trace_has_feature(other->trace, TRACE_TASK_RECORDS) &&
				  !trace_has_feature(diff->sides[s].trace, TRACE_TASK_RECORDS)
			: key == FAULT_KEY_ACCESS && !item->fault.access;

	if (key == FAULT_KEY_CAUSE)
		return value_text(fault_cause_names[item->cause]);
	if (use_partner && item->partner != NO_PARTNER)
		item = &other->faults[item->partner];
	return fault_key_get_value(&item->fault, key);
}

static void count_side_faults(const struct fault_diff *diff, int s, const struct fault_keys *keys,
			      uint32_t causes, struct fault_groups *groups,
			      struct path_aliases *aliases)
{
	const struct diff_side *side = &diff->sides[s];
	struct value values[FAULT_KEY_COUNT];

	for (const struct diff_fault *item = side->faults; item < side->faults + side->count;
	     item++) {
		bool inferred = false;

		if (!(causes & 1U << item->cause))
			continue;
		for (size_t i = 0; i < keys->count; i++) {
			const enum fault_key key = keys->list[i];

			values[i] = get_key_value(diff, s, item, key);
			if (key != FAULT_KEY_DSO && key != FAULT_KEY_REGION)
				continue;
			values[i] = value_text(path_aliases_resolve(aliases, s, values[i].data));
			inferred |= key == FAULT_KEY_DSO ? item->inferred : item->region_inferred;
		}

		struct fault_group *group = fault_groups_find(groups, values);

		group->counts[s] += item->fault.weight;
		group->flag |= inferred;
	}
}

static uint64_t get_absolute_delta(const struct fault_group *group)
{
	return MAX(group->counts[0], group->counts[1]) - MIN(group->counts[0], group->counts[1]);
}

bool fault_diff_write_key_rows(const struct fault_diff *diff, const struct fault_keys *keys,
			       uint32_t causes, uint64_t limit, struct row_sink *sink,
			       GError **error)
{
	static const struct column fixed[] = { { "a" }, { "b" }, { "delta" }, { "inferred" } };
	const bool named =
		fault_keys_have(keys, FAULT_KEY_DSO) || fault_keys_have(keys, FAULT_KEY_REGION);
	g_autoptr(FaultGroups) groups = fault_groups_create(keys->count);
	CLEANUP(path_aliases_deinit) struct path_aliases aliases;
	struct column columns[FAULT_KEY_COUNT + G_N_ELEMENTS(fixed)];
	struct value values[G_N_ELEMENTS(columns)];

	path_aliases_init(&aliases, &diff->renames);
	count_side_faults(diff, 0, keys, causes, groups, &aliases);
	count_side_faults(diff, 1, keys, causes, groups, &aliases);
	for (size_t i = 0; i < keys->count; i++)
		columns[i] = fault_key_get_column(keys->list[i]);
	memcpy(columns + keys->count, fixed, sizeof(fixed));

	const GPtrArray *sorted = fault_groups_sort(groups, get_absolute_delta);
	bool ok = sink->begin(sink, columns, keys->count + G_N_ELEMENTS(fixed) - !named, error);

	for (size_t i = 0; ok && i < MIN(sorted->len, limit); i++) {
		const struct fault_group *group = sorted->pdata[i];

		memcpy(values, group->keys, keys->count * sizeof(*values));
		values[keys->count] = value_integer((int64_t)group->counts[0]);
		values[keys->count + 1] = value_integer((int64_t)group->counts[1]);
		values[keys->count + 2] =
			value_integer((int64_t)(group->counts[1] - group->counts[0]));
		values[keys->count + 3] = value_integer(group->flag);
		ok = sink->row(sink, values, error);
	}
	return ok;
}

void diff_fault_get_columns(const struct fault_diff *diff,
			    struct column columns[DIFF_FAULT_COLUMNS])
{
	columns[0] = (struct column){ "cause" };
	columns[1] = (struct column){ "side" };
	fault_get_columns(diff ? diff->sides[!diff->sides[0].trace->ticks].trace : NULL,
			  columns + 2);
	columns[FAULT_COLUMNS + 2] = (struct column){ "inferred" };
	columns[FAULT_COLUMNS + 3] = (struct column){ "partner_id" };
}

void diff_fault_get_values(const struct fault_diff *diff, int side, size_t index,
			   struct value values[DIFF_FAULT_COLUMNS])
{
	const struct diff_fault *item = &diff->sides[side].faults[index];

	values[0] = value_text(fault_cause_names[item->cause]);
	values[1] = value_text(side ? "b" : "a");
	fault_get_values(&item->fault, values + 2);
	values[FAULT_COLUMNS + 2] = value_integer(item->inferred || item->region_inferred);
	values[FAULT_COLUMNS + 3] =
		item->partner == NO_PARTNER
			? value_null()
			: value_integer(diff->sides[!side].faults[item->partner].fault.id);
}

bool fault_diff_write_list_rows(const struct fault_diff *diff, uint32_t causes, uint64_t limit,
				struct row_sink *sink, GError **error)
{
	struct column columns[DIFF_FAULT_COLUMNS];
	struct value values[DIFF_FAULT_COLUMNS];

	diff_fault_get_columns(diff, columns);

	bool ok = sink->begin(sink, columns, DIFF_FAULT_COLUMNS, error);

	for (unsigned int pass = 0; pass < 2 * CAUSE_COUNT; pass++) {
		const enum fault_cause cause = (pass / 2 + 1) % CAUSE_COUNT;
		const int s = (int)(pass % 2);

		for (size_t i = 0; ok && limit && causes & 1U << cause && i < diff->sides[s].count;
		     i++) {
			if (diff->sides[s].faults[i].cause != cause)
				continue;
			diff_fault_get_values(diff, s, i, values);
			ok = sink->row(sink, values, error);
			limit--;
		}
	}
	return ok;
}
