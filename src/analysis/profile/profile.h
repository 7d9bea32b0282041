/*
 * The weighted stacks of one event of a trace, aggregated in one scan. Memory is proportional to
 * the number of distinct stacks; their frames are read from the database on demand.
 *
 * Call profile_create(), then profile_get_item() for each index below profile->count, then
 * profile_finish(). call_tree.h merges the stacks, and report.h sums them by key.
 */
#pragma once

#include "analysis/profile/event_selection.h"
#include "analysis/profile/profile_types.h"

/* Fails if no event satisfies `request`. If the filter matches nothing, the profile is empty. */
struct profile *profile_create(struct trace *trace, const struct profile_request *request,
			       GError **error);
void profile_destroy(struct profile *profile);

typedef struct profile Profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_destroy)

/*
 * The item is valid until the next call, and its frames until profile_destroy(). Access in
 * ascending `index` order is fastest.
 */
const struct profile_item *profile_get_item(struct profile *profile, size_t index);

/* Fails if any profile_get_item() call had a read error. */
bool profile_finish(struct profile *profile, GError **error);

/* Returns a command line that records stacks for the profile's event. */
const char *profile_format_record_command(const struct profile *profile);

/* Returns `weight` as a percentage of the profile's total weight. */
static inline double profile_get_percent(const struct profile *profile, uint64_t weight)
{
	return profile->weight ? 100.0 * (double)weight / (double)profile->weight : 0;
}

static inline struct column profile_get_weight_column(const struct profile *profile)
{
	return (struct column){ "weight", profile->timed ? UNIT_DURATION : UNIT_PLAIN };
}
