/* A profile as the folded stacks that flamegraph.pl and speedscope read: "main;f;g 42". */
#pragma once

#include "analysis/profile/profile.h"
#include "output/stream.h"

/* With `annotate`, inlined frames end in "_[i]", and other kernel frames in "_[k]". */
bool folded_write(struct stream *out, struct profile *profile, bool annotate, GError **error);
