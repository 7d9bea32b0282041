/* Applies --during and --spans-from. */
#pragma once

#include "cli/command.h"
#include "store/read/trace.h"

/*
 * Restricts call->filter, for `trace`, to the spans of `source` that --during selects. Fails if
 * there are none, or if the traces cannot be aligned.
 */
bool span_filter_apply(struct invocation *call, struct trace *trace, struct trace *source,
		       GError **error);
