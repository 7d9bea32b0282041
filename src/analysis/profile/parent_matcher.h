/* Finds the caller by which `report --by parent` groups a stack. */
#pragma once

#include "analysis/stack_view.h"
#include "base/idmap.h"

#include <regex.h>

/* A zeroed struct may be given to parent_matcher_deinit(). */
struct parent_matcher {
	regex_t regex;
	bool has_regex;
	struct idmap match_by_function; /* of enum parent_match */
};

/* A NULL `pattern` matches system calls and the page fault handler. Fails with ERROR_USAGE. */
bool parent_matcher_init(struct parent_matcher *parents, const char *pattern, GError **error);
void parent_matcher_deinit(struct parent_matcher *parents);

/* Returns the name of the matching frame nearest to the leaf, as perf does, or NULL. */
const char *parent_matcher_find(struct parent_matcher *parents, const struct display_stack *stack);
