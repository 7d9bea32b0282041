/* tracedb report */
#include "analysis/profile/report.h"

#include "cli/profile_support.h"

enum {
	AT_SAMPLES = 2,
	AT_WEIGHT,
	FIXED_COLUMNS
};

enum sort_order {
	SORT_SELF,
	SORT_CHILDREN
};

struct report_options {
	struct report_keys keys;
	enum sort_order order;
	double threshold;
	uint64_t limit;
};

static const struct cli_option own_options[] = {
	{ "by", "KEYS", "the grouping keys; symbol,dso by default", .choices = report_key_names,
	  .list = true },
	{ "parent", "REGEX",
	  "the callers that --by parent looks for; system calls and page faults by default" },
	{ "sort", "COLUMN", "the column to rank by", .choices = CHOICES("self", "children") },
	{ "threshold", "PERCENT", "omit rows below this share in the sort column" },
	{ 0 },
};

static bool read_options(const struct invocation *call, struct report_options *options,
			 GError **error)
{
	g_autofree const char **lists = option_get_texts(call, "by");
	struct report_keys *keys = &options->keys;

	*options = (struct report_options){ .keys.parent = option_get_text(call, "parent"),
					    .order = option_get_choice(call, "sort"),
					    .limit = call->limit };
	for (const char **list = lists; *list; list++) {
		if (!report_keys_parse(keys, *list, error))
			return false;
	}
	if (keys->parent || !keys->count)
		report_keys_parse(keys, keys->parent ? "parent" : "symbol,dso", NULL);
	return option_get_real(call, "threshold", 0, 100, &options->threshold, error);
}

static gint compare_children(gconstpointer left, gconstpointer right)
{
	const uint64_t a = (*(const struct report_row *const *)left)->children;
	const uint64_t b = (*(const struct report_row *const *)right)->children;

	return (a < b) - (a > b);
}

static bool print_rows(const struct profile *profile, const GPtrArray *rows,
		       const struct report_options *options, struct row_sink *sink, GError **error)
{
	const struct report_keys *keys = &options->keys;
	struct column columns[FIXED_COLUMNS + KEY_COUNT] = { { "self", UNIT_PERCENT },
							     { "children", UNIT_PERCENT },
							     { "samples" },
							     profile_get_weight_column(profile) };

	columns[profile->source == PROFILE_EVENTS ? AT_WEIGHT : AT_SAMPLES].optional = true;
	for (size_t i = 0; i < keys->count; i++)
		columns[FIXED_COLUMNS + i].name = report_key_names[keys->list[i]];

	bool ok = sink->begin(sink, columns, FIXED_COLUMNS + keys->count, error);

	for (size_t i = 0; ok && i < MIN(rows->len, options->limit); i++) {
		const struct report_row *row = rows->pdata[i];
		struct value values[FIXED_COLUMNS + KEY_COUNT] = {
			[SORT_SELF] = value_real(profile_get_percent(profile, row->self)),
			[SORT_CHILDREN] = value_real(profile_get_percent(profile, row->children)),
			value_integer((int64_t)row->samples),
			value_integer((int64_t)row->self),
		};

		if (values[options->order].real < options->threshold)
			break;
		memcpy(values + FIXED_COLUMNS, row->keys, keys->count * sizeof(*values));
		ok = sink->row(sink, values, error);
	}
	return ok;
}

static bool run_report(struct invocation *call, GError **error)
{
	CLEANUP(session_deinit) struct session session = { call };
	struct profile_request request;
	struct report_options options;

	if (!read_options(call, &options, error) || !profiling_parse_request(call, &request, error))
		return false;
	request.split = report_keys_get_split(&options.keys);

	g_autoptr(Profile) profile = profiling_open(&session, call->operands[0], &request, error);
	g_autoptr(GPtrArray) rows =
		profile ? report_build_rows(profile, &options.keys, error) : NULL;

	if (!rows)
		return false;
	if (options.order == SORT_CHILDREN)
		g_ptr_array_sort(rows, compare_children);
	profiling_print_heading(call, profile);
	if (!print_rows(profile, rows, &options, invocation_begin_rows(call), error))
		return false;
	if (report_keys_use_stacks(&options.keys))
		profiling_warn_truncated_stacks(call, profile);
	return true;
}

const struct command report_command = {
	.name = "report",
	.usage = "[TRACE]",
	.summary = "rank functions, binaries or threads by their share of a profile",
	.description = "self is the share of samples taken in a row's own code, and children the "
		       "share that have it anywhere in their stack. Both are weighted by period. "
		       "One event is reported at a time; --event chooses it.",
	.example = "tracedb report perf.data\n"
		   "tracedb report --by comm,dso --sort children\n"
		   "tracedb report --by parent --parent '^__x64_sys_|^asm_exc_page_fault'",
	.options = OPTION_GROUPS(own_options, limit_options, profile_options, filter_options,
				 span_options, format_options, output_options, symbol_options),
	.max_operands = 1,
	.completion = COMPLETE_TRACE_OR_FILE,
	.paged = true,
	.run = run_report,
};
