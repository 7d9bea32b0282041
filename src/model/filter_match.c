#include "model/filter_match.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "model/event_name.h"
#include "model/record.h"

static bool has_number(const GArray *numbers, int32_t number)
{
	for (size_t i = 0; numbers && i < numbers->len; i++) {
		if (g_array_index(numbers, int32_t, i) == number)
			return true;
	}
	return !numbers;
}

static bool has_text(const GPtrArray *globs, const char *text)
{
	for (size_t i = 0; globs && text && i < globs->len; i++) {
		if (glob_matches(globs->pdata[i], text))
			return true;
	}
	return !globs;
}

bool filter_has_task(const struct filter *filter, int32_t pid, int32_t tid, const char *comm)
{
	return !filter || (has_number(filter->pids, pid == UNKNOWN_ID ? tid : pid) &&
			   has_number(filter->tids, tid) && has_text(filter->comms, comm));
}

bool filter_has_cpu(const struct filter *filter, int32_t cpu)
{
	return !filter || has_number(filter->cpus, cpu);
}

static bool has_perf_event(const GPtrArray *globs, const char *text)
{
	CLEANUP(event_name_deinit) struct event_name name = { 0 };

	event_name_init(&name, text);

	g_autofree char *without_pmu = event_name_format_without_pmu(&name);
	g_autofree char *with_pmu = g_strdup_printf("%s/%s/", name.pmu, name.event);

	if (has_text(globs, name.event) || has_text(globs, without_pmu))
		return true;
	return *name.pmu && (has_text(globs, name.pmu) || has_text(globs, with_pmu));
}

bool filter_has_event(const struct filter *filter, const char *system, const char *name)
{
	if (!filter || has_text(filter->events, name))
		return true;
	if (!system)
		return has_perf_event(filter->events, name);

	g_autofree char *qualified_name = g_strconcat(system, ":", name, NULL);

	return has_text(filter->events, qualified_name);
}

static int64_t resolve_time_bound(struct time_bound bound, int64_t first_ts, int64_t open_end)
{
	int64_t ts;

	if (!bound.set)
		return open_end;
	return __builtin_add_overflow(bound.value, bound.relative ? first_ts : 0, &ts) ? INT64_MAX
										       : ts;
}

struct time_window filter_get_window(const struct filter *filter, int64_t first_ts)
{
	if (!filter)
		return (struct time_window){ INT64_MIN, INT64_MAX };
	return (struct time_window){ resolve_time_bound(filter->from, first_ts, INT64_MIN),
				     resolve_time_bound(filter->to, first_ts, INT64_MAX) };
}

bool filter_is_empty(const struct filter *filter)
{
	return !filter ||
	       !(filter->pids || filter->tids || filter->cpus || filter->comms || filter->events ||
		 filter->span_sets || filter->from.set || filter->to.set);
}
