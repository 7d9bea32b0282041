/* Escapes and measures text from a recording for display on a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
#define STYLE_RESET "\033[0m"

/*
 * Appends `data`, escaping control characters and invalid UTF-8 as \n, \x1b or \u202e. Returns
 * the width in terminal cells.
 */
size_t terminal_append(GString *text, const char *data, size_t size);

static inline size_t terminal_append_text(GString *text, const char *unsafe)
{
	return terminal_append(text, unsafe, strlen(unsafe));
}

/* As terminal_append(), but newlines and tabs stay as they are. */
void terminal_append_lines(GString *text, const char *data, size_t size);

/*
 * Appends escaped text of `width` cells, truncated with an ellipsis to `limit` cells (at least 1).
 * A path is truncated at its start, and other text at its end. Returns the resulting width.
 */
size_t terminal_append_truncated(GString *text, const char *safe, size_t size, size_t width,
				 size_t limit);
