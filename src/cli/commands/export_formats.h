/* The formats of `tracedb export`. Each writes one trace to call->out. */
#pragma once

#include "cli/profile_support.h"

bool export_chrome(struct invocation *call, struct trace *trace, GError **error);
bool export_html(struct invocation *call, struct trace *trace, GError **error);

/* Fails if the options do not suit export_chrome(). */
bool export_chrome_check(const struct invocation *call, GError **error);

/* Loads the profile that the options select, split by comm by default. */
struct profile *export_load_profile(struct invocation *call, struct trace *trace, GError **error);
