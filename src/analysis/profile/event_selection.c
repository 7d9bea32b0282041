#include "analysis/profile/event_selection.h"

#include "analysis/faults/fault_reader.h"
#include "analysis/profile/hybrid_event.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "model/event_name.h"
#include "model/filter_match.h"
#include "store/read/sched_event_types.h"

#include <linux/perf_event.h>

/* How suitable an event type is for a profile, from worst to best. */
enum event_rank {
	RANK_NONE,
	RANK_COUNTABLE, /* it has threads and CPUs, but no code location */
	RANK_ADDRESSES,
	RANK_STACKS,
	RANK_CALLS,
	RANK_SAMPLED,
};

const char *profile_get_function_column(const struct stored_type *type)
{
	static const char *const columns[] = { NAME_PREFIX "ip_symbol",
					       NAME_PREFIX "call_site_symbol" };

	for (size_t i = 0; type->layout && i < G_N_ELEMENTS(columns); i++) {
		if (layout_find(type->layout, columns[i]))
			return columns[i];
	}
	return NULL;
}

bool profile_is_off_cpu_event(const struct stored_type *type)
{
	return type->sampled && sampling_is_off_cpu(&type->sampling, type->name);
}

static enum event_rank get_event_rank(const struct stored_type *type)
{
	if (!type->layout || !type->rows)
		return RANK_NONE;
	if (type->role != ROLE_EVENT)
		return type->role == ROLE_CALL ? RANK_CALLS : RANK_NONE;
	/* offcpu-time always has stacks, but must not displace the on-CPU event as the default. */
	if (type->sampled && !type->system && !profile_is_off_cpu_event(type))
		return RANK_SAMPLED;
	if (type->stacks)
		return RANK_STACKS;
	return type->sampled || type->layout->fault || profile_get_function_column(type)
		       ? RANK_ADDRESSES
		       : RANK_COUNTABLE;
}

static bool is_switch(const struct stored_type *type)
{
	if (type->system)
		return !strcmp(type->system, "sched") && !strcmp(type->name, "sched_switch");
	return type->role == ROLE_SWITCH ||
	       (type->sampled && type->sampling.type == PERF_TYPE_SOFTWARE &&
		type->sampling.config == PERF_COUNT_SW_CONTEXT_SWITCHES);
}

static bool is_usable_for_source(const struct stored_type *type, enum profile_source source)
{
	if (source == PROFILE_OFF_CPU)
		return type->rows && (is_switch(type) || profile_is_off_cpu_event(type));
	if (!get_event_rank(type))
		return false;
	return source == PROFILE_BEST || (type->role == ROLE_CALL) == (source == PROFILE_CALLS);
}

static bool has_sleep_slices(const struct trace *trace)
{
	return sched_has_switches(trace) && sched_has_off_cpu_states(trace);
}

static const struct stored_type *find_off_cpu_event(const struct trace *trace)
{
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (type->rows && profile_is_off_cpu_event(type))
			return type;
	}
	return NULL;
}

bool profile_is_available(const struct trace *trace, enum profile_source source)
{
	if (source == PROFILE_OFF_CPU)
		return find_off_cpu_event(trace) || has_sleep_slices(trace);
	if (source == PROFILE_FAULTS)
		return trace_has_faults(trace);
	for (size_t i = 0; i < trace->types->len; i++) {
		if (is_usable_for_source(trace->types->pdata[i], source))
			return true;
	}
	return false;
}

static const char *get_type_name(const struct stored_type *type)
{
	return type->role == ROLE_CALL ? "function_graph" : type->name;
}

static bool is_candidate(const struct stored_type *type, const struct profile_request *request)
{
	if (request->preempted && profile_is_off_cpu_event(type))
		return false;
	return is_usable_for_source(type, request->source) &&
	       filter_has_event(request->filter, type->system, get_type_name(type));
}

/* Kernel-mode faults rank last, since a tracer causes many of them by reading user stacks. */
static uint64_t count_usable_rows(const struct stored_type *type)
{
	return type->layout->fault == FAULT_KERNEL ? 0 : type->stacks ?: type->rows;
}

/* Among perf's sampling events, the first on the command line wins a tie. */
static bool has_higher_rank(const struct stored_type *type, const struct stored_type *other)
{
	const enum event_rank event_rank = get_event_rank(type);

	if (!other || event_rank != get_event_rank(other))
		return !other || event_rank > get_event_rank(other);
	if (event_rank == RANK_SAMPLED)
		return type->stacks && !other->stacks;
	return count_usable_rows(type) > count_usable_rows(other);
}

static const char *get_event_name(const GPtrArray *selected_types)
{
	const struct stored_type *first = selected_types->pdata[0];
	CLEANUP(event_name_deinit) struct event_name name = { 0 };

	if (selected_types->len == 1)
		return get_type_name(first);
	event_name_init(&name, first->name);

	g_autofree char *text = event_name_format_without_pmu(&name);

	return g_intern_string(text);
}

static void append_name_and_count(GString *list, size_t index, const struct stored_type *type)
{
	g_autoptr(GString) item = g_string_new(get_type_name(type));

	TEXT_APPEND_COUNTS(item, " (%u)", type->rows);
	text_append_list_item(list, index, item->str);
}

static void add_pmu_note(struct profile *profile, const GPtrArray *selected_types)
{
	g_autoptr(GString) list = g_string_new(NULL);

	if (selected_types->len == 1)
		return;
	for (size_t i = 0; i < selected_types->len; i++)
		append_name_and_count(list, i, selected_types->pdata[i]);
	profile_add_note(profile, "%s is the sum of %s; --event selects one PMU", profile->event,
			 list->str);
}

static void add_other_events_note(struct profile *profile, const struct profile_request *request,
				  GPtrArray *selected_types)
{
	const GPtrArray *types = profile->trace->types;
	g_autoptr(GString) others = g_string_new(NULL);
	size_t count = 0;

	for (size_t i = 0; i < types->len; i++) {
		const struct stored_type *type = types->pdata[i];

		if (type->layout != profile->type->layout && is_candidate(type, request) &&
		    !g_ptr_array_find(selected_types, type, NULL))
			append_name_and_count(others, count++, type);
	}
	if (count)
		profile_add_note(profile, "showing %s; --event selects another: %s", profile->event,
				 others->str);
}

static bool fail_without_event(const struct trace *trace, const struct profile_request *request,
			       GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	size_t count = 0;

	for (size_t i = 0; i < trace->types->len; i++) {
		if (is_usable_for_source(trace->types->pdata[i], request->source))
			text_append_list_item(names, count++,
					      get_type_name(trace->types->pdata[i]));
	}
	if (!count)
		return fail(error, "'%s' has no events for this profile", trace->name);
	return fail(error, "--event matches nothing that this profile can use; '%s' has %s",
		    trace->name, names->str);
}

static GPtrArray *select_fault_types(struct profile *profile, const struct filter *filter,
				     GError **error)
{
	g_autoptr(FaultReader) reader = fault_reader_create(profile->trace, filter, error);
	GPtrArray *types = reader ? fault_reader_get_method(reader)->types : NULL;

	if (types && !types->len)
		fail(error, "'%s' has no page faults%s; " FAULTS_REMEDY, profile->trace->name,
		     filter && filter->events ? " among the events of --event" : "");
	if (!types || !types->len)
		return NULL;
	profile->source = PROFILE_EVENTS;
	profile->type = types->pdata[0];
	profile->event = types->len > 1 ? "page faults" : profile->type->name;
	return g_ptr_array_copy(types, NULL, NULL);
}

static const struct stored_type *find_best_type(const struct trace *trace,
						const struct profile_request *request)
{
	const struct stored_type *off_cpu_event = find_off_cpu_event(trace);
	const struct stored_type *best = NULL;

	if (request->source == PROFILE_OFF_CPU && off_cpu_event &&
	    is_candidate(off_cpu_event, request))
		return off_cpu_event;
	for (size_t i = 0; i < trace->types->len; i++) {
		const struct stored_type *type = trace->types->pdata[i];

		if (is_candidate(type, request) && has_higher_rank(type, best))
			best = type;
	}
	return best;
}

/* offcpu-time alone satisfies PROFILE_OFF_CPU, but it does not record preemptions. */
static bool check_off_cpu_request(const struct profile *profile,
				  const struct profile_request *request, GError **error)
{
	const bool uses_switches =
		request->preempted || (profile->type && is_switch(profile->type));

	if (request->source != PROFILE_OFF_CPU || !uses_switches ||
	    has_sleep_slices(profile->trace))
		return true;
	return fail(
		error,
		"%s needs context switch events that include switch-ins, and '%s' has none; record with '" OFF_CPU_RECIPE
		"'",
		request->preempted ? "--preempted" : "this --event", profile->trace->name);
}

static void add_summary_samples_note(struct profile *profile, const struct filter *filter)
{
	if (filter && (filter->from.set || filter->to.set || filter->cpus || filter->span_sets))
		profile_add_note(
			profile,
			"--during, --time and --cpu exclude the summary samples of offcpu-time, which have no time or CPU");
}

GPtrArray *profile_select_event(struct profile *profile, const struct profile_request *request,
				GError **error)
{
	if (request->source == PROFILE_FAULTS)
		return select_fault_types(profile, request->filter, error);
	profile->type = request->type ? request->type : find_best_type(profile->trace, request);
	if (!check_off_cpu_request(profile, request, error))
		return NULL;
	if (!profile->type) {
		fail_without_event(profile->trace, request, error);
		return NULL;
	}
	profile->source = request->source		     ? request->source
			  : profile->type->role == ROLE_CALL ? PROFILE_CALLS
							     : PROFILE_EVENTS;

	GPtrArray *selected_types =
		hybrid_event_find_types(profile->trace, profile->type, request->filter);

	profile->event = get_event_name(selected_types);
	add_pmu_note(profile, selected_types);
	if (profile_is_off_cpu_event(profile->type))
		add_summary_samples_note(profile, request->filter);
	if (profile->source != PROFILE_OFF_CPU && !request->type)
		add_other_events_note(profile, request, selected_types);
	return selected_types;
}
