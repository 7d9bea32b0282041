#include "base/suggestion.h"

#include <glib.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>

#define NO_MATCH UINT_MAX

static bool is_same_letter(char a, char b)
{
	return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Returns the edit distance: insertions, deletions, substitutions and adjacent transpositions. */
static unsigned int count_edits(const char *a, size_t a_size, const char *b, size_t b_size)
{
	unsigned int rows[3][SUGGESTION_NAME_MAX + 1] = { 0 };

	for (size_t j = 0; j <= b_size; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_size; i++) {
		unsigned int *row = rows[i % 3];
		const unsigned int *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_size; j++) {
			row[j] = MIN(MIN(row[j - 1], above[j]) + 1,
				     above[j - 1] + !is_same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && is_same_letter(a[i - 1], b[j - 2]) &&
			    is_same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_size % 3][b_size];
}

/* An edit costs 2. A name that contains `typed` costs 3, so it ranks between 1 and 2 edits. */
static unsigned int compute_distance(const char *typed, const char *name)
{
	const size_t typed_size = strlen(typed), name_size = strlen(name);

	if (!typed_size || typed_size > SUGGESTION_NAME_MAX || name_size > SUGGESTION_NAME_MAX)
		return NO_MATCH;

	const unsigned int edits = count_edits(typed, typed_size, name, name_size);

	if (edits > 1 && typed_size >= 3 && strcasestr(name, typed))
		return 3;
	return edits < typed_size && edits <= MIN((typed_size + 2) / 3, 4) ? 2 * edits : NO_MATCH;
}

void suggestion_add_candidate(struct suggestion *suggestion, const char *name)
{
	const unsigned int distance = compute_distance(suggestion->typed, name);

	if (distance == NO_MATCH || (suggestion->count && distance > suggestion->distance))
		return;
	if (distance < suggestion->distance)
		suggestion->count = 0;
	suggestion->distance = distance;
	for (size_t i = 0; i < suggestion->count; i++) {
		if (!strcmp(suggestion->names[i], name))
			return;
	}
	if (suggestion->count < SUGGESTION_NAMES)
		g_strlcpy(suggestion->names[suggestion->count++], name, SUGGESTION_NAME_MAX + 1);
}

const char *suggestion_format(struct suggestion *suggestion)
{
	char *position = suggestion->text;

	*position = '\0';
	for (size_t i = 0; i < suggestion->count; i++) {
		const bool last = i + 1 == suggestion->count;
		const char *separator = last ? " or '" : ", '";

		position = g_stpcpy(position, i ? separator : "; did you mean '");
		position = g_stpcpy(position, suggestion->names[i]);
		position = g_stpcpy(position, last ? "'?" : "'");
	}
	return suggestion->text;
}
