/* Checks a command line's output paths before any work is done. */
#pragma once

#include "cli/command.h"

/*
 * Fails if an output option names the same file as an input, the database, one of its side files
 * or another output. output_file_commit() protects the inputs that are only found later.
 */
bool output_paths_check(const struct invocation *call, GError **error);
