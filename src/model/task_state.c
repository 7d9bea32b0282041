#include "model/task_state.h"

struct task_states task_states_from_format(const char *format)
{
	g_autoptr(GRegex) flag =
		g_regex_new("\\{ *(0x[0-9a-f]+|[0-9]+) *, *\"([A-Za-z])\"", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	struct task_states states = { "SD" }; /* bits 0 and 1 are the same in all kernels */

	for (g_regex_match(flag, format ? format : "", 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *number = g_match_info_fetch(match, 1);
		g_autofree char *letter = g_match_info_fetch(match, 2);
		const uint64_t value = g_ascii_strtoull(number, NULL, 0);

		for (unsigned int bit = 0; bit < TASK_STATE_BITS; bit++) {
			if (value == 1U << bit)
				states.letters[bit] = *letter;
		}
	}
	return states;
}

struct task_state task_state_from_bits(const struct task_states *states, int64_t bits)
{
	struct task_state state = { "" };
	char *position = state.text;

	for (unsigned int bit = 0; bit < TASK_STATE_BITS && bits >> bit; bit++) {
		if (!(bits >> bit & 1) || !states->letters[bit])
			continue;
		if (position > state.text)
			*position++ = '|';
		*position++ = states->letters[bit];
	}
	if (position > state.text)
		return state;
	/* The preemption flag is a bit above all named bits. */
	return bits ? (struct task_state){ "R+" } : (struct task_state){ "R" };
}
