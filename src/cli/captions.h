/* Captions that make a chart understandable without the command line that produced it. */
#pragma once

#include "analysis/profile/profile.h"
#include "cli/command.h"

/* Each function appends whole lines, or nothing. `side` is a prefix such as "A: ", or "". */

/* The filters that were given. */
void caption_append_filters(GString *text, const struct invocation *call);

/* The profile's event, total weight and notes. */
void caption_append_profile(GString *text, const char *side, const struct profile *profile);

/* The names of the trace's diagnostics. */
void caption_append_diagnostics(GString *text, const char *side, const struct trace *trace);

/* A warning, if the profile's event was recorded without stacks. */
void caption_append_no_stacks_warning(GString *text, const char *side,
				      const struct profile *profile);
