#include "cli/profile_support.h"

#include "analysis/faults/fault_reader.h"
#include "analysis/profile/report.h"
#include "model/filter_match.h"
#include "output/terminal.h"
#include "output/units.h"

#define TRUNCATED_WARNING_PERCENT 5

const struct cli_option profile_options[] = {
	{ "off-cpu", NULL, "profile offcpu-time or sched_switch stacks, weighted by off-CPU time" },
	{ "preempted", NULL, "with --off-cpu, count the time after a preemption too" },
	{ "faults", NULL, "profile page faults, counting each once across events" },
	{ "calls", NULL, "profile function_graph calls, weighted by self time" },
	{ 0 },
};

const struct cli_option split_options[] = {
	{ "split", "KEYS", "give each comm, pid, tid, cpu or irq a tree of its own",
	  .choices = CHOICES("comm", "pid", "tid", "cpu", "irq"), .list = true },
	{ 0 },
};

static bool parse_split(const char *text, unsigned int *split, GError **error)
{
	struct report_keys keys = { 0 };

	if (!report_keys_parse(&keys, text, NULL) || report_keys_use_stacks(&keys))
		return fail_with_code(error, ERROR_USAGE,
				      "--split takes any of comm, pid, tid, cpu and irq, not '%s'",
				      text);
	*split |= report_keys_get_split(&keys);
	return true;
}

static bool read_source(const struct invocation *call, enum profile_source *source, GError **error)
{
	static const char *const options[] = { [PROFILE_FAULTS] = "faults",
					       [PROFILE_CALLS] = "calls",
					       [PROFILE_OFF_CPU] = "off-cpu" };

	for (enum profile_source i = PROFILE_FAULTS; i <= PROFILE_OFF_CPU; i++) {
		if (!option_is_set(call, options[i]))
			continue;
		if (*source)
			return fail_with_code(error, ERROR_USAGE,
					      "--%s and --%s exclude each other", options[*source],
					      options[i]);
		*source = i;
	}
	return true;
}

bool profiling_parse_request(const struct invocation *call, struct profile_request *request,
			     GError **error)
{
	g_autofree const char **splits = option_get_texts(call, "split");

	*request = (struct profile_request){ &call->filter,
					     .preempted = option_is_set(call, "preempted") };
	if (!read_source(call, &request->source, error))
		return false;
	if (request->preempted && request->source != PROFILE_OFF_CPU)
		return fail_with_code(error, ERROR_USAGE, "--preempted needs --off-cpu");
	for (const char **text = splits; *text; text++) {
		if (!parse_split(*text, &request->split, error))
			return false;
	}
	return true;
}

static bool has_any_profile(const struct trace *trace)
{
	return profile_is_available(trace, PROFILE_BEST);
}

static bool has_events(const struct trace *trace)
{
	return profile_is_available(trace, PROFILE_EVENTS);
}

static bool has_calls(const struct trace *trace)
{
	return profile_is_available(trace, PROFILE_CALLS);
}

static bool has_switches(const struct trace *trace)
{
	return profile_is_available(trace, PROFILE_OFF_CPU);
}

const struct trace_requirement *profiling_get_requirement(const struct profile_request *request)
{
	static const struct trace_requirement needs[] = {
		[PROFILE_BEST] = { has_any_profile, "samples, events or calls",
				   "record with 'perf record -g'" },
		[PROFILE_EVENTS] = { has_events, "samples or events",
				     "record with 'perf record -g'" },
		[PROFILE_FAULTS] = { trace_has_faults, FAULTS_WHAT, FAULTS_REMEDY },
		[PROFILE_CALLS] = { has_calls, "function_graph calls",
				    "record with 'trace-cmd record -p function_graph'" },
		[PROFILE_OFF_CPU] = { has_switches,
				      "context switches that show when threads ran again",
				      "record with 'perf record --off-cpu', '" OFF_CPU_RECIPE
				      "', or 'trace-cmd record -T -e sched_switch', and import all threads and CPUs" },
	};

	return &needs[request->source];
}

struct profile *profiling_load(struct invocation *call, struct trace *trace,
			       const struct profile_request *request, GError **error)
{
	struct profile *profile = profile_create(trace, request, error);

	if (!profile)
		return NULL;
	for (size_t i = 0; i < profile->notes->len; i++)
		invocation_print_note(call, "%s", (const char *)profile->notes->pdata[i]);
	if (!profile->count)
		invocation_print_note(
			call, "'%s' has no %s %s%s", trace->name, profile->event, profile->noun,
			filter_is_empty(request->filter) ? "" : " that pass the filters");
	return profile;
}

struct profile *profiling_open(struct session *session, const char *operand,
			       const struct profile_request *request, GError **error)
{
	struct trace *trace =
		session_open_trace(session, operand, profiling_get_requirement(request), error);

	return trace ? profiling_load(session->call, trace, request, error) : NULL;
}

void profiling_append_summary(GString *text, const struct profile *profile)
{
	terminal_append_text(text, profile->event);
	g_string_append(text, ": ");
	text_append_count(text, profile->samples);
	g_string_append_c(text, ' ');
	g_string_append_len(text, profile->noun,
			    (gssize)strlen(profile->noun) - (profile->samples == 1));
	if (profile->timed) {
		g_string_append(text, ", ");
		units_append_duration(text, (int64_t)profile->weight);
	} else if (profile->weight != profile->samples) {
		g_string_append(text, ", total weight ");
		text_append_count(text, profile->weight);
	}
}

void profiling_print_heading(struct invocation *call, const struct profile *profile)
{
	if (call->format != FORMAT_TABLE)
		return;
	profiling_append_summary(call->out->text, profile);
	g_string_append(call->out->text, "\n\n");
}

void profiling_warn_truncated_stacks(struct invocation *call, const struct profile *profile)
{
	const double percent = profile_get_percent(profile, profile->truncated_weight);

	invocation_end_rows(call);
	if (profile->source != PROFILE_CALLS && !profile->type->stacks && profile->count)
		invocation_print_note(
			call,
			"no stacks were recorded for %s, so callers are unknown; record with '%s'",
			profile->event, profile_format_record_command(profile));
	else if (percent >= TRUNCATED_WARNING_PERCENT)
		invocation_print_note(
			call,
			"%.0f%% of this profile has truncated stacks, whose outer callers are "
			"missing; 'tracedb stacks --health' says why",
			percent);
}
