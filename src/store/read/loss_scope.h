/* Which losses can have dropped events of one type, in a trace with several ftrace instances. */
#pragma once

#include "model/filter_match.h"
#include "store/read/trace.h"

struct loss {
	int64_t id;
	struct time_window window;
	int32_t cpu;
	uint8_t buffer;
};

/*
 * Returns an array of struct loss in order of id, or NULL on failure. It excludes the losses of an
 * instance that contributes no event of `type`, and those during which another instance kept
 * recording it. With a NULL `type` it has every loss.
 */
GArray *loss_scope_load(struct trace *trace, const struct stored_type *type, GError **error);
