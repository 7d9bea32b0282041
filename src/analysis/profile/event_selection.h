/* Selects the event of a profile. Weights of different events are never summed. */
#pragma once

#include "analysis/profile/profile_types.h"

#define OFF_CPU_RECIPE "perf record -g -e context-switches -c 1 --switch-events"

/* Whether `trace` has any event that `source` can use. */
bool profile_is_available(const struct trace *trace, enum profile_source source);

/* Sets profile->source, type and event. Returns the stored types that make up the event. */
GPtrArray *profile_select_event(struct profile *profile, const struct profile_request *request,
				GError **error);

/* Returns the column that names the kernel function in which a tracepoint fired, or NULL. */
const char *profile_get_function_column(const struct stored_type *type);

/* Whether the event type is the offcpu-time of `perf record --off-cpu`. */
bool profile_is_off_cpu_event(const struct stored_type *type);
