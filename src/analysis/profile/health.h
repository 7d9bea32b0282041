/* Counts a profile's stacks by ending, finds where they are truncated, and suggests a fix. */
#pragma once

#include "analysis/profile/profile.h"

/* The outermost recorded function of a set of truncated stacks. */
struct truncation_point {
	const struct display_frame *frame;
	uint64_t samples;
};

struct ending_health {
	const char *name; /* as in the `stacks` view; NULL for samples without a stack */
	enum stack_ending ending;
	uint64_t samples;
	double percent;		   /* share of the sample count, not of the weight */
	uint32_t needed_bytes;	   /* the largest stack dump size that any sample needs, or 0 */
	GArray *truncation_points; /* struct truncation_point, most frequent first; empty unless
				      truncated */
	char *remedy;		   /* full sentences; NULL for complete stacks */
};

/* Returns an array of struct ending_health, most frequent first. It must not outlive `profile`. */
GPtrArray *health_check(struct profile *profile, GError **error);

/* Returns "SYMBOL in DSO". The caller frees it. */
char *truncation_point_format(const struct truncation_point *point);

/* Writes a row per ending; `advice` adds its most frequent truncation point and its remedy. */
bool health_write_rows(const GPtrArray *endings, bool advice, struct row_sink *sink,
		       GError **error);

/* Writes a row per truncation point. */
bool health_write_truncation_rows(const struct profile *profile, const GPtrArray *endings,
				  struct row_sink *sink, GError **error);
