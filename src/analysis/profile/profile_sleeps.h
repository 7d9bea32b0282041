/*
 * Builds an off-CPU profile from context switches. A sleep lasts from a switch-out to the next
 * switch-in of the thread, and has the stack of the switch-out.
 */
#pragma once

#include "analysis/profile/profile_types.h"

bool aggregate_sleeps(struct profile *profile, const struct profile_request *request,
		      GError **error);
