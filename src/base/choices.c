#include "base/choices.h"

#include "base/suggestion.h"

#include <string.h>

int choice_find_index(const char *word, const char *const *choices, const char *noun,
		      GError **error)
{
	struct suggestion suggestion = { .typed = word };

	for (int i = 0; choices[i]; i++) {
		if (!strcmp(word, choices[i]))
			return i;
		suggestion_add_candidate(&suggestion, choices[i]);
	}

	g_autofree char *choice_list = g_strjoinv(", ", (char **)choices);
	g_autofree char *prefix = noun ? g_strdup_printf("the %s ", noun) : NULL;

	fail_with_code(error, ERROR_USAGE, "'%s' is not one of %s%s%s", word, prefix ?: "",
		       choice_list, suggestion_format(&suggestion));
	return -1;
}

GArray *choices_parse(const char *const *lists, const char *const *choices, const char *noun,
		      GError **error)
{
	g_autoptr(GArray) indexes = g_array_new(FALSE, FALSE, sizeof(unsigned int));

	for (; *lists; lists++) {
		g_auto(GStrv) words = g_strsplit(**lists ? *lists : " ", ",", -1);

		for (char **word = words; *word; word++) {
			const int index =
				choice_find_index(g_strstrip(*word), choices, noun, error);

			if (index < 0)
				return NULL;
			g_array_append_val(indexes, index);
		}
	}
	return g_steal_pointer(&indexes);
}
