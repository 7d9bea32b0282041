/*
 * Finds the names nearest to a mistyped one:
 *
 *	struct suggestion suggestion = { .typed = name };
 *	for (...)
 *		suggestion_add_candidate(&suggestion, candidate);
 *	return fail(error, "no trace named '%s'%s", name, suggestion_format(&suggestion));
 */
#pragma once

#include <stddef.h>

#define SUGGESTION_NAMES 3
#define SUGGESTION_NAME_MAX 127 /* longer names are never suggested */

struct suggestion {
	const char *typed;
	size_t count;
	unsigned int distance;
	char names[SUGGESTION_NAMES][SUGGESTION_NAME_MAX + 1];
	char text[SUGGESTION_NAMES * (SUGGESTION_NAME_MAX + 8) + 32];
};

/* Copies `name` if it is similar to `typed` and no candidate is more similar. Ignores case. */
void suggestion_add_candidate(struct suggestion *suggestion, const char *name);

/* Returns "; did you mean 'a' or 'b'?", or "" if no candidate was similar. */
const char *suggestion_format(struct suggestion *suggestion);
