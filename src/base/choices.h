/* Parses option values that come from a fixed set of words. */
#pragma once

#include "base/error.h"

/*
 * Returns the index of `word` in the NULL-terminated `choices`, or -1 with ERROR_USAGE. `noun`
 * names the choices in the message, for example "keys", and may be NULL.
 */
int choice_find_index(const char *word, const char *const *choices, const char *noun,
		      GError **error);

/* Parses a NULL-terminated array of lists such as "comm,symbol" into unsigned int indexes. */
GArray *choices_parse(const char *const *lists, const char *const *choices, const char *noun,
		      GError **error);
