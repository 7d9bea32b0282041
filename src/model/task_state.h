/* The letters of sched_switch's prev_state, whose bits have changed from kernel to kernel. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define TASK_STATE_BITS 16

struct task_states {
	char letters[TASK_STATE_BITS]; /* 0 for a bit that the format does not name */
};

/* As the kernel prints it: "S", "D|K", "R", or "R+" for a thread preempted in the kernel. */
struct task_state {
	char text[2 * TASK_STATE_BITS];
};

/* Reads the names from the text of sched_switch's format, which may be NULL. */
struct task_states task_states_from_format(const char *format);

struct task_state task_state_from_bits(const struct task_states *states, int64_t bits);

/* `text` is that of a struct task_state. */
static inline bool task_state_is_dead(const char *text)
{
	return *text == 'X' || *text == 'Z' || *text == 'x';
}
