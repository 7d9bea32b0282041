/* Builds a profile from function_graph calls, weighted by self time. */
#pragma once

#include "analysis/profile/profile_types.h"

bool aggregate_calls(struct profile *profile, const struct filter *filter, GError **error);

/* Returns the stack for `path`, the histogram_key.stack of an entry from aggregate_calls(). */
const struct display_stack *get_call_stack(struct profile *profile, uint32_t path);
