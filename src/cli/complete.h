/* Shell completion, from the table of commands. completion/tracedb runs `tracedb --complete`. */
#pragma once

#include "output/stream.h"

/*
 * `line` is the command line up to the cursor, and `tail` is the end of its last word, which the
 * shell replaces. Prints the completion type ("files", "directories" or "words"), then one
 * replacement per line.
 */
bool complete_line(const char *line, const char *tail, struct stream *out, GError **error);
