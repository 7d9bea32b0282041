#include "analysis/diff/profile/profile_diff.h"

#include "analysis/diff/path_aliases.h"
#include "analysis/diff/source_aliases.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "model/event_name.h"
#include "model/filter_match.h"

#include <math.h>

/* With fewer samples, sampling error can change a large share by several percentage points. */
#define MIN_RELIABLE_SAMPLES 1000

struct row_pair {
	const struct value *keys;
	uint64_t weights[2];
	double self[2];
	double children[2];
};

static bool is_sampling_event(const struct stored_type *type, const struct filter *filter)
{
	return type->role == ROLE_EVENT && type->sampled && type->rows && !type->system &&
	       filter_has_event(filter, NULL, type->name);
}

bool trace_has_profile(const struct trace *trace, const struct filter *filter)
{
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (is_sampling_event(type, filter) && type->layout && !type->layout->fault)
			return true;
	}
	return trace_count_rows(trace, ROLE_CALL) &&
	       filter_has_event(filter, NULL, "function_graph");
}

/* Prefers an equal name to one that differs in PMU or precision. */
static const struct stored_type *find_equivalent_event(const struct trace *trace, const char *name,
						       const struct filter *filter)
{
	const struct stored_type *equivalent = NULL;

	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (!is_sampling_event(type, filter))
			continue;
		if (!strcmp(type->name, name))
			return type;
		if (!equivalent && event_names_are_equivalent(type->name, name))
			equivalent = type;
	}
	return equivalent;
}

/* Sets `common` to the first sampling event that both traces have, if there is one. */
static void find_common_event(struct trace *const traces[2], const struct filter *filter,
			      const struct stored_type *common[2])
{
	for (size_t i = 0; i < traces[0]->types->len && !common[1]; i++) {
		const struct stored_type *type = traces[0]->types->pdata[i];

		if (is_sampling_event(type, filter))
			common[1] = find_equivalent_event(traces[1], type->name, filter);
		if (common[1])
			common[0] = type;
	}
}

bool profile_diff_init(struct profile_diff *diff, struct trace *const traces[2],
		       const struct profile_request *request, const struct report_keys *keys,
		       GError **error)
{
	const struct stored_type *common[2] = { NULL, NULL };

	if (request->source == PROFILE_BEST)
		find_common_event(traces, request->filter, common);
	*diff = (struct profile_diff){ .keys = *keys };
	for (int s = 0; s < 2; s++) {
		struct profile_request side_request = *request;

		side_request.split |= report_keys_get_split(keys);
		side_request.type = common[s];
		diff->profiles[s] = profile_create(traces[s], &side_request, error);
		if (!diff->profiles[s])
			return false;
	}
	return binary_renames_init(&diff->renames, traces[0], traces[1], error);
}

void profile_diff_deinit(struct profile_diff *diff)
{
	binary_renames_deinit(&diff->renames);
	g_clear_pointer(&diff->profiles[0], profile_destroy);
	g_clear_pointer(&diff->profiles[1], profile_destroy);
}

/*
 * Returns the CPU mode that only side `s` excludes, or NULL. Unprivileged perf excludes the kernel.
 */
static const char *get_excluded_mode(const struct profile_diff *diff, int s)
{
	if (diff->profiles[0]->source != PROFILE_EVENTS ||
	    diff->profiles[1]->source != PROFILE_EVENTS)
		return NULL;

	const struct sampling *own = &diff->profiles[s]->type->sampling;
	const struct sampling *other = &diff->profiles[!s]->type->sampling;

	if (own->exclude_kernel > other->exclude_kernel)
		return "kernel";
	return own->exclude_user > other->exclude_user ? "user" : NULL;
}

bool profile_diff_has_one_unit(const struct profile_diff *diff)
{
	const struct profile *a = diff->profiles[0], *b = diff->profiles[1];

	return !get_excluded_mode(diff, 0) && !get_excluded_mode(diff, 1) &&
	       a->source == b->source && a->timed == b->timed &&
	       (a->timed || event_names_are_equivalent(a->event, b->event));
}

struct gate_total profile_diff_get_total(const struct profile_diff *diff, int side)
{
	const struct profile *profile = diff->profiles[side];
	/* A lost call or sleep can have any duration. */
	const double record_weight = profile->source == PROFILE_EVENTS
					     ? gate_get_record_weight(profile->type)
					     : INFINITY;

	return (struct gate_total){ .recorded = profile->weight,
				    .max_missing =
					    gate_get_max_missing(profile->trace, record_weight) };
}

/* Appends the relative change, or its bounds if a side is incomplete. */
static void append_change(const struct profile_diff *diff, GString *text)
{
	const struct gate_total a = profile_diff_get_total(diff, 0),
				b = profile_diff_get_total(diff, 1);
	const char *unit = diff->profiles[0]->timed ? "time" : diff->profiles[0]->event;
	const double least = 100 * ((double)b.recorded / ((double)a.recorded + a.max_missing) - 1);
	const double most = 100 * (((double)b.recorded + b.max_missing) / (double)a.recorded - 1);

	if (isinf(a.max_missing) || isinf(b.max_missing))
		g_string_append_printf(
			text,
			"An unknown part of %s is missing, so the totals cannot be compared.\n",
			isinf(b.max_missing) ? "B" : "A");
	else if (least < most)
		g_string_append_printf(
			text,
			"Samples were lost: B's %s differs from A's by between %+.1f%% and %+.1f%%.\n",
			unit, least, most);
	else
		g_string_append_printf(text, "B has %.1f%% %s %s than A.\n", fabs(most),
				       most < 0 ? "less" : "more", unit);
}

static void append_side(GString *text, const struct profile *profile, char letter)
{
	g_string_append_printf(text, "%c: %s, ", letter, profile->trace->name);
	text_append_count(text, profile->samples);
	g_string_append_printf(text, " %s of %s", profile->noun, profile->event);
	if (profile->timed)
		g_string_append_printf(text, ", %.3f ms", (double)profile->weight / 1e6);
	g_string_append_c(text, '\n');
	for (size_t i = 0; i < profile->notes->len; i++)
		g_string_append_printf(text, "   %s\n", (const char *)profile->notes->pdata[i]);
}

void profile_diff_append_summary(const struct profile_diff *diff, GString *text)
{
	const struct profile *a = diff->profiles[0], *b = diff->profiles[1];

	if (!a->weight || !b->weight)
		g_string_append_printf(text, "%s has no sample or call that passes the filters.\n",
				       a->weight ? "B" : "A");
	else if (!profile_diff_has_one_unit(diff))
		g_string_append(
			text,
			"The profiles measure different quantities, so only percentages are compared.\n");
	else
		append_change(diff, text);
	g_string_append_c(text, '\n');
	append_side(text, a, 'A');
	append_side(text, b, 'B');
	for (int s = 0; s < 2; s++) {
		if (get_excluded_mode(diff, s))
			g_string_append_printf(
				text,
				"%c excludes %s mode, which increases its other percentages.\n",
				"AB"[s], get_excluded_mode(diff, s));
	}
	g_string_append(text, "a and b are self percentages of each side's total.\n");
	if ((a->source == PROFILE_CALLS) != (b->source == PROFILE_CALLS))
		g_string_append(
			text,
			"function_graph records only the kernel, and its time includes sleep and tracer overhead.\n");
	if ((a->source == PROFILE_EVENTS && a->type->sampled &&
	     a->samples < MIN_RELIABLE_SAMPLES) ||
	    (b->source == PROFILE_EVENTS && b->type->sampled && b->samples < MIN_RELIABLE_SAMPLES))
		g_string_append(
			text,
			"With so few samples, a change of a few percentage points can be sampling error.\n");
}

static gint compare_keys(gconstpointer left, gconstpointer right, gpointer keys)
{
	return report_row_compare_keys(left, right, ((const struct report_keys *)keys)->count);
}

static void add_side_rows(const struct profile_diff *diff, int s, GPtrArray *rows, GTree *index,
			  GArray *pairs, struct path_aliases *aliases)
{
	for (size_t i = 0; i < rows->len; i++) {
		struct report_row *row = rows->pdata[i];

		for (size_t k = 0; k < diff->keys.count; k++) {
			if (diff->keys.list[k] == KEY_DSO)
				row->keys[k] = value_text(
					path_aliases_resolve(aliases, s, row->keys[k].data));
		}

		guint number = GPOINTER_TO_UINT(g_tree_lookup(index, row));

		if (!number) {
			number = g_array_append_vals(pairs, &(struct row_pair){ .keys = row->keys },
						     1)
					 ->len;
			g_tree_insert(index, row, GUINT_TO_POINTER(number));
		}

		struct row_pair *pair = &g_array_index(pairs, struct row_pair, number - 1);

		pair->weights[s] += row->self;
		pair->self[s] += profile_get_percent(diff->profiles[s], row->self);
		pair->children[s] += profile_get_percent(diff->profiles[s], row->children);
	}
}

/* Splits a FILE:LINE key, and returns the file, which the caller frees; NULL for a NULL key. */
static char *get_source_path(const struct value *key)
{
	return key->data ? g_strndup(key->data, strrchr(key->data, ':') - key->data) : NULL;
}

static GHashTable *collect_source_paths(const GPtrArray *rows, size_t key_index)
{
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < rows->len; i++) {
		char *path = get_source_path(
			&((const struct report_row *)rows->pdata[i])->keys[key_index]);

		if (path)
			g_hash_table_add(paths, path);
	}
	return paths;
}

/* Rewrites the FILE:LINE keys of B's rows to use A's paths. `strings` owns the new keys. */
static void pair_source_files(const GPtrArray *a, const GPtrArray *b, size_t key_index,
			      GPtrArray *strings)
{
	g_autoptr(GHashTable) a_paths = collect_source_paths(a, key_index);
	g_autoptr(GHashTable) b_paths = collect_source_paths(b, key_index);
	g_autoptr(GHashTable) aliases =
		source_aliases_build((GHashTable *const[]){ a_paths, b_paths });

	for (size_t i = 0; i < b->len; i++) {
		struct value *key = &((struct report_row *)b->pdata[i])->keys[key_index];
		g_autofree char *path = get_source_path(key);
		const char *alias = path ? g_hash_table_lookup(aliases, path) : NULL;

		if (!alias)
			continue;
		g_ptr_array_add(strings, g_strconcat(alias, key->data + strlen(path), NULL));
		*key = value_text(strings->pdata[strings->len - 1]);
	}
}

static gint compare_changes(gconstpointer left, gconstpointer right)
{
	const struct row_pair *a = left, *b = right;
	double x = fabs(a->self[1] - a->self[0]), y = fabs(b->self[1] - b->self[0]);

	if (x == y) {
		x = fabs(a->children[1] - a->children[0]);
		y = fabs(b->children[1] - b->children[0]);
	}
	return (x < y) - (x > y);
}

static bool write_pair_rows(const struct profile_diff *diff, const GArray *pairs, uint64_t limit,
			    struct row_sink *sink, GError **error)
{
	const struct column fixed[] = {
		{ "a", UNIT_PERCENT },
		{ "b", UNIT_PERCENT },
		{ "delta", UNIT_PERCENT },
		{ "a_children", UNIT_PERCENT, .optional = true },
		{ "b_children", UNIT_PERCENT, .optional = true },
		{ "delta_children", UNIT_PERCENT },
		{ "a_weight", profile_get_weight_column(diff->profiles[0]).unit, .optional = true },
		{ "b_weight", profile_get_weight_column(diff->profiles[1]).unit, .optional = true },
	};
	const size_t key_count = diff->keys.count;
	struct column columns[KEY_COUNT + G_N_ELEMENTS(fixed)];
	struct value values[G_N_ELEMENTS(columns)];

	for (size_t i = 0; i < key_count; i++)
		columns[i] = (struct column){ report_key_names[diff->keys.list[i]] };
	memcpy(columns + key_count, fixed, sizeof(fixed));

	bool ok = sink->begin(sink, columns, key_count + G_N_ELEMENTS(fixed), error);

	for (size_t i = 0; ok && i < MIN(pairs->len, limit); i++) {
		const struct row_pair *pair = &g_array_index(pairs, struct row_pair, i);
		const struct value numbers[G_N_ELEMENTS(fixed)] = {
			value_real(pair->self[0]),
			value_real(pair->self[1]),
			value_real(pair->self[1] - pair->self[0]),
			value_real(pair->children[0]),
			value_real(pair->children[1]),
			value_real(pair->children[1] - pair->children[0]),
			value_integer((int64_t)pair->weights[0]),
			value_integer((int64_t)pair->weights[1]),
		};

		memcpy(values, pair->keys, key_count * sizeof(*values));
		memcpy(values + key_count, numbers, sizeof(numbers));
		ok = sink->row(sink, values, error);
	}
	return ok;
}

bool profile_diff_write_rows(const struct profile_diff *diff, uint64_t limit, struct row_sink *sink,
			     GError **error)
{
	g_autoptr(GPtrArray) a = report_build_rows(diff->profiles[0], &diff->keys, error);
	g_autoptr(GPtrArray) b =
		a ? report_build_rows(diff->profiles[1], &diff->keys, error) : NULL;
	g_autoptr(GTree) index = g_tree_new_with_data(compare_keys, (void *)&diff->keys);
	g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(struct row_pair));
	g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
	CLEANUP(path_aliases_deinit) struct path_aliases aliases;

	path_aliases_init(&aliases, &diff->renames);
	if (!b)
		return false;
	for (size_t i = 0; i < diff->keys.count; i++) {
		if (diff->keys.list[i] == KEY_LINE)
			pair_source_files(a, b, i, strings);
	}
	add_side_rows(diff, 0, a, index, pairs, &aliases);
	add_side_rows(diff, 1, b, index, pairs, &aliases);
	g_array_sort(pairs, compare_changes);
	return write_pair_rows(diff, pairs, limit, sink, error);
}
