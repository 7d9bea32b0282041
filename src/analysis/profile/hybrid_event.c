#include "analysis/profile/hybrid_event.h"

#include "base/cleanup.h"
#include "model/event_name.h"
#include "model/filter_match.h"

#include <linux/perf_event.h>

/* Since Linux 5.13, the upper half of a generic event's config selects the PMU. 0 means none. */
static uint32_t get_extended_type(const struct sampling *sampling)
{
	if (sampling->type != PERF_TYPE_HARDWARE && sampling->type != PERF_TYPE_HW_CACHE)
		return 0;
	return sampling->config >> 32;
}

static bool attrs_differ_only_in_pmu(const struct sampling *left, const struct sampling *right)
{
	return left->type == right->type && (uint32_t)left->config == (uint32_t)right->config &&
	       get_extended_type(left) != get_extended_type(right);
}

static bool names_differ_only_in_pmu(const char *left_text, const char *right_text)
{
	CLEANUP(event_name_deinit) struct event_name left = { 0 };
	CLEANUP(event_name_deinit) struct event_name right = { 0 };

	event_name_init(&left, left_text);
	event_name_init(&right, right_text);
	return event_name_has_core_pmu(&left) && event_name_has_core_pmu(&right) &&
	       strcmp(left.pmu, right.pmu) != 0 &&
	       event_names_are_equivalent(left_text, right_text);
}

/* Prefers the attrs to the names, which a killed recording loses with its header. */
static bool types_differ_only_in_pmu(const struct stored_type *left,
				     const struct stored_type *right)
{
	if (left->sampling.exclude_user != right->sampling.exclude_user ||
	    left->sampling.exclude_kernel != right->sampling.exclude_kernel)
		return false;
	if (get_extended_type(&left->sampling) && get_extended_type(&right->sampling))
		return attrs_differ_only_in_pmu(&left->sampling, &right->sampling);
	return names_differ_only_in_pmu(left->name, right->name);
}

static bool is_on_new_pmu(const GPtrArray *types, const struct stored_type *candidate)
{
	for (size_t i = 0; i < types->len; i++) {
		if (!types_differ_only_in_pmu(types->pdata[i], candidate))
			return false;
	}
	return true;
}

GPtrArray *hybrid_event_find_types(const struct trace *trace, const struct stored_type *type,
				   const struct filter *filter)
{
	GPtrArray *types = g_ptr_array_new();

	g_ptr_array_add(types, (void *)type);
	for (size_t i = 0; i < trace->types->len; i++) {
		struct stored_type *candidate = trace->types->pdata[i];

		if (candidate->sampled && candidate->layout && candidate->rows &&
		    is_on_new_pmu(types, candidate) &&
		    filter_has_event(filter, candidate->system, candidate->name))
			g_ptr_array_add(types, candidate);
	}
	return types;
}
