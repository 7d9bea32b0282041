/* tracedb diff */
#include "analysis/diff/events/event_diff.h"
#include "analysis/diff/faults/fault_diff_rows.h"
#include "analysis/diff/profile/profile_diff.h"
#include "base/choices.h"
#include "cli/clock_support.h"
#include "cli/commands/diff_charts.h"
#include "cli/profile_support.h"
#include "output/terminal.h"

#include <inttypes.h>

enum subject {
	SUBJECT_FAULTS,
	SUBJECT_EVENTS,
	SUBJECT_PROFILE
};

struct comparison {
	struct invocation *call;
	struct trace *traces[2];
	const struct clock_relation *clock; /* of B to A */
	const char **keys;		    /* the lists of --by */
	bool list;
	double tolerance; /* of --fail-above; negative without it */
};

static const char *const fault_key_names[] = { "symbol", "dso",	   "region", "comm",
					       "mode",	 "access", "cause",  NULL };

static const struct cli_option own_options[] = {
	{ "what", "SUBJECT",
	  "what to compare; by default, the first of faults, profile and events that both have",
	  .choices = CHOICES("faults", "events", "profile") },
	{ "by", "KEYS",
	  "count faults by these, largest change first; a profile takes the keys of 'report', and events take cause",
	  .choices = fault_key_names, .list = true },
	{ "list", NULL, "show the faults or events behind each cause" },
	{ "cause", "CAUSES", "with --by or --list, select these causes, or all",
	  .choices = fault_cause_names, .list = true },
	{ "fail-above", "PERCENT",
	  "exit with 3 if B exceeds A by more than this, in comparable counts" },
	{ "html", "FILE", "for faults, also write a page with the causes and a map",
	  .completion = COMPLETE_FILE },
	{ "svg", "FILE", "for a profile, also write a differential flame graph",
	  .completion = COMPLETE_FILE },
	{ 0 },
};

static void append_clock_offset(const struct comparison *comparison, GString *summary)
{
	/* Only a measured offset shows that the traces are of one run. */
	if (comparison->clock->uncertainty <= 0)
		return;
	g_string_append(summary, "Clocks: B to A is ");
	clock_append_offset(summary, comparison->clock->offset, comparison->clock->uncertainty,
			    clock_method_get_name(comparison->clock->method));
	g_string_append_c(summary, '\n');
}

/*
 * In formats other than the table, the summary goes to standard error, so that the output parses.
 */
static void print_summary(const struct comparison *comparison, GString *summary)
{
	struct invocation *call = comparison->call;

	append_clock_offset(comparison, summary);
	if (call->format == FORMAT_TABLE) {
		terminal_append_lines(call->out->text, summary->str, summary->len);
		g_string_append_c(call->out->text, '\n');
		return;
	}

	g_auto(GStrv) lines = g_strsplit(summary->str, "\n", -1);

	for (char **line = lines; *line; line++) {
		if (**line)
			invocation_print_note(call, "%s", *line);
	}
}

/* Leaves `causes` unchanged if --cause is not set. */
static bool read_causes(const struct invocation *call, const char *const *names, uint32_t *causes,
			GError **error)
{
	g_autofree const char **lists = option_get_texts(call, "cause");
	const bool all = g_strv_contains(lists, "all");
	g_autoptr(GArray) chosen = all ? NULL : choices_parse(lists, names, "causes", error);

	if (*lists)
		*causes = all ? UINT32_MAX : 0;
	for (size_t i = 0; chosen && i < chosen->len; i++)
		*causes |= 1U << g_array_index(chosen, unsigned int, i);
	return all || chosen;
}

/* Applies --fail-above. A gate that compared nothing, or too little to decide, must not pass. */
static bool check_gate(const struct comparison *comparison, struct gate_total a,
		       struct gate_total b, const char *unit, GError **error)
{
	if (comparison->tolerance < 0)
		return true;
	invocation_end_rows(comparison->call);
	if (!a.recorded || !b.recorded)
		return fail(error, "--fail-above has nothing to compare in %s",
			    comparison->traces[a.recorded > 0]->name);

	const enum gate_result result =
		gate_evaluate((const struct gate_total[]){ a, b }, comparison->tolerance);

	if (result == GATE_UNDECIDED)
		return fail(
			error,
			"--fail-above cannot decide: what %s lacks through loss, throttling or damage could change the result; see 'tracedb info', and record it again",
			comparison->traces[b.max_missing > a.max_missing]->name);
	if (result == GATE_PASSED)
		return true;
	invocation_print_note(comparison->call,
			      "B has %" PRIu64 " %s against A's %" PRIu64
			      ", which is more than %g%% above it",
			      b.recorded, unit, a.recorded, comparison->tolerance);
	comparison->call->status = STATUS_CHECK_FAILED;
	return true;
}

/* `causes` has a bit for each cause that counts. Faults that the other side lost may count too. */
static struct gate_total get_fault_total(const struct diff_side *side, uint32_t causes)
{
	double record_weight = 1;

	for (size_t i = 0; i < side->method->types->len; i++)
		record_weight =
			MAX(record_weight, gate_get_record_weight(side->method->types->pdata[i]));
	return (struct gate_total){
		.recorded = diff_side_count(side, causes),
		.max_missing = gate_get_max_missing(side->trace, record_weight) +
			       (double)diff_side_count(side, ~causes & 1U << CAUSE_LOST),
	};
}

static struct gate_total get_event_total(const struct event_diff *diff, int side)
{
	double record_weight = 1;

	for (size_t i = 0; i < diff->counts_by_type->len; i++) {
		const struct event_type_counts *counts = diff->counts_by_type->pdata[i];

		if (counts->estimated && counts->types[side])
			record_weight =
				MAX(record_weight, gate_get_record_weight(counts->types[side]));
	}
	return (struct gate_total){
		.recorded = event_diff_count_comparable(diff, side),
		.max_missing = gate_get_max_missing(diff->sides[side].trace, record_weight),
	};
}

static void report_excluded_faults(struct invocation *call, const struct fault_diff *diff,
				   uint32_t causes)
{
	const uint64_t a = diff_side_count(&diff->sides[0], ~causes);
	const uint64_t b = diff_side_count(&diff->sides[1], ~causes);

	invocation_end_rows(call);
	if ((a || b) && !option_is_set(call, "cause"))
		invocation_print_note(
			call,
			"excluded: %" PRIu64 " faults of A and %" PRIu64
			" of B, of other processes, other times or a tracer; --cause all counts them",
			a, b);
}

static bool compare_faults(const struct comparison *comparison, GError **error)
{
	struct invocation *call = comparison->call;
	g_autoptr(GString) summary = g_string_new(NULL);
	struct fault_keys keys;
	uint32_t causes = 0;

	if (!fault_keys_parse(&keys, comparison->keys, fault_key_names, error) ||
	    !read_causes(call, fault_cause_names, &causes, error))
		return false;

	g_autoptr(FaultDiff) diff = fault_diff_create(comparison->traces[0], comparison->traces[1],
						      &call->filter, error);

	if (!diff || !diff_write_fault_page(call, diff, error))
		return false;

	const bool unrelated = diff->relation == RUNS_UNRELATED;
	const uint32_t comparable_causes = unrelated ? UINT32_MAX : CAUSES_COMPARABLE;

	if (!causes)
		causes = comparison->list || unrelated || fault_keys_have(&keys, FAULT_KEY_CAUSE)
				 ? UINT32_MAX
				 : CAUSES_OF_THE_PROGRAM;
	fault_diff_append_summary(diff, summary);
	print_summary(comparison, summary);
	if (!(comparison->list ? fault_diff_write_list_rows(diff, causes, call->limit,
							    invocation_begin_rows(call), error)
	      : keys.count     ? fault_diff_write_key_rows(diff, &keys, causes, call->limit,
							   invocation_begin_rows(call), error)
			   : fault_diff_write_cause_rows(diff, invocation_begin_rows(call), error)))
		return false;
	if (keys.count)
		report_excluded_faults(call, diff, causes);
	return check_gate(comparison, get_fault_total(&diff->sides[0], comparable_causes),
			  get_fault_total(&diff->sides[1], comparable_causes), "faults", error);
}

static bool compare_events(const struct comparison *comparison, GError **error)
{
	struct invocation *call = comparison->call;
	g_autoptr(GArray) keys = choices_parse(comparison->keys, CHOICES("event", "cause"),
					       "keys for --what events:", error);
	g_autoptr(GString) summary = g_string_new(NULL);
	uint32_t causes = UINT32_MAX;
	bool by_cause = false;

	if (!keys || !read_causes(call, event_cause_names, &causes, error))
		return false;
	for (size_t i = 0; i < keys->len; i++)
		by_cause |= g_array_index(keys, unsigned int, i);

	g_autoptr(EventDiff) diff = event_diff_create(comparison->traces, &call->filter, error);

	if (!diff)
		return false;
	if (!diff->shared && (by_cause || comparison->list))
		return fail(
			error,
			"events have causes only if both recordings are of one run, and nothing shows that");
	if (comparison->tolerance >= 0 && !traces_share_events(comparison->traces, &call->filter))
		return fail(error, "--fail-above has nothing to compare: no event type is in both");
	event_diff_append_summary(diff, summary);
	print_summary(comparison, summary);
	if (!(comparison->list ? event_diff_write_list_rows(diff, causes, call->limit,
							    invocation_begin_rows(call), error)
	      : by_cause       ? event_diff_write_cause_rows(diff, causes, call->limit,
							     invocation_begin_rows(call), error)
			 : event_diff_write_rows(diff, call->limit, invocation_begin_rows(call),
						 error)))
		return false;
	return check_gate(comparison, get_event_total(diff, 0), get_event_total(diff, 1), "events",
			  error);
}

static bool read_report_keys(const struct comparison *comparison, struct report_keys *keys,
			     GError **error)
{
	*keys = (struct report_keys){ 0 };
	for (const char *const *list = *comparison->keys ? comparison->keys : CHOICES("symbol");
	     *list; list++) {
		if (!report_keys_parse(keys, *list, error))
			return false;
	}
	for (size_t i = 0; i < keys->count; i++) {
		if (keys->list[i] == KEY_SYMBOL)
			return report_keys_parse(keys, "dso", error);
	}
	return true;
}

static bool compare_profiles(const struct comparison *comparison, GError **error)
{
	struct invocation *call = comparison->call;
	CLEANUP(profile_diff_deinit) struct profile_diff diff = { 0 };
	g_autoptr(GString) summary = g_string_new(NULL);
	struct profile_request request;
	struct report_keys keys;

	if (comparison->list || option_is_set(call, "cause"))
		return fail_with_code(
			error, ERROR_USAGE,
			"--list and --cause are for faults and events, not a profile");
	if (!read_report_keys(comparison, &keys, error) ||
	    !profiling_parse_request(call, &request, error) ||
	    !profile_diff_init(&diff, comparison->traces, &request, &keys, error))
		return false;
	if (comparison->tolerance >= 0 && !profile_diff_has_one_unit(&diff))
		return fail(error, "--fail-above cannot compare %s with %s",
			    diff.profiles[1]->event, diff.profiles[0]->event);
	if (!diff_write_flame(call, &diff, error))
		return false;
	profile_diff_append_summary(&diff, summary);
	print_summary(comparison, summary);
	if (!profile_diff_write_rows(&diff, call->limit, invocation_begin_rows(call), error))
		return false;
	return check_gate(comparison, profile_diff_get_total(&diff, 0),
			  profile_diff_get_total(&diff, 1),
			  diff.profiles[0]->timed ? "ns" : diff.profiles[0]->event, error);
}

static bool choose_subject(const struct comparison *comparison, enum subject *subject,
			   GError **error)
{
	const struct invocation *call = comparison->call;
	struct trace *const *traces = comparison->traces;
	const bool weighted = option_is_set(call, "off-cpu") || option_is_set(call, "calls") ||
			      option_is_set(call, "preempted");
	const bool profiles = trace_has_profile(traces[0], &call->filter) &&
			      trace_has_profile(traces[1], &call->filter);
	const enum fault_detail a = trace_get_fault_detail(traces[0], &call->filter);
	const enum fault_detail b = trace_get_fault_detail(traces[1], &call->filter);

	if (option_is_set(call, "what"))
		*subject = option_get_choice(call, "what");
	else if (option_is_set(call, "html") || option_is_set(call, "svg"))
		*subject = option_is_set(call, "html") ? SUBJECT_FAULTS : SUBJECT_PROFILE;
	else if (a && b && !weighted && !(profiles && MAX(a, b) == FAULTS_SAMPLED))
		*subject = SUBJECT_FAULTS;
	else if (profiles || weighted)
		*subject = SUBJECT_PROFILE;
	else if (traces_share_events(traces, &call->filter))
		*subject = SUBJECT_EVENTS;
	else
		return fail(
			error,
			"%s and %s have no faults, profile or event type in common; --what events lists what each has",
			traces[0]->name, traces[1]->name);
	if ((option_is_set(call, "html") && *subject != SUBJECT_FAULTS) ||
	    (option_is_set(call, "svg") && *subject != SUBJECT_PROFILE))
		return fail_with_code(error, ERROR_USAGE,
				      "--html is for --what faults, and --svg for --what profile");
	return !weighted || *subject == SUBJECT_PROFILE ||
	       fail_with_code(error, ERROR_USAGE,
			      "--off-cpu, --preempted and --calls are for --what profile");
}

static bool read_options(struct comparison *comparison, GError **error)
{
	const struct invocation *call = comparison->call;

	comparison->list =
		option_is_set(call, "list") || (option_is_set(call, "cause") && !*comparison->keys);
	comparison->tolerance = -1;
	return options_check_exclusive(call, "list", "by", error) &&
	       option_get_real(call, "fail-above", 0, 1e9, &comparison->tolerance, error);
}

static bool run_diff(struct invocation *call, GError **error)
{
	static bool (*const compare[])(const struct comparison *, GError **) = {
		[SUBJECT_FAULTS] = compare_faults,
		[SUBJECT_EVENTS] = compare_events,
		[SUBJECT_PROFILE] = compare_profiles,
	};
	CLEANUP(session_deinit) struct session session = { call };
	g_autofree const char **keys = option_get_texts(call, "by");
	CLEANUP(clock_relation_deinit) struct clock_relation clock = { 0 };
	struct comparison comparison = { .call = call, .keys = keys, .clock = &clock };
	enum subject subject;

	if (!read_options(&comparison, error))
		return false;

	const bool same = !strcmp(call->operands[0], call->operands[1]);
	g_autoptr(GPtrArray) traces =
		session_open_traces(&session, call->operands + same, NULL, error);

	if (!traces)
		return false;
	comparison.traces[0] = traces->pdata[0];
	comparison.traces[1] = traces->pdata[!same];
	if (!clock_relation_init(&clock, comparison.traces[1], comparison.traces[0], error))
		return false;
	return choose_subject(&comparison, &subject, error) && compare[subject](&comparison, error);
}

const struct command diff_command = {
	.name = "diff",
	.usage = "A B",
	.summary = "compare two traces, and explain each page fault that only one has",
	.description = "A and B may be of either tool, and of one run or of separate runs. Every "
		       "fault gets a cause, and a side's rows add up to its faults. Between "
		       "separate runs, ftrace's addresses are named from perf's binaries, and "
		       "marked as inferred.\n"
		       "In 'tracedb query', fault_diff(A, B) has the rows of --list.",
	.example = "tracedb diff perf.data trace.dat\n"
		   "tracedb diff perf.data trace.dat --cause unmatched\n"
		   "tracedb diff old.data new.data --by symbol --fail-above 5",
	.options = OPTION_GROUPS(own_options, limit_options, profile_options, filter_options,
				 span_options, format_options, output_options, symbol_options),
	.min_operands = 2,
	.max_operands = 2,
	.completion = COMPLETE_TRACE_OR_FILE,
	.paged = true,
	.run = run_diff,
};
