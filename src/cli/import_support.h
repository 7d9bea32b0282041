/* Options, progress and summary for all commands that import a recording. */
#pragma once

#include "base/text.h"
#include "cli/command.h"
#include "import/import.h"

/* --kallsyms, --vmlinux, --symfs, --formats and the like. */
extern const struct cli_option symbol_options[];

/* Whether an option of symbol_options that can change the result is set. */
bool importing_has_symbol_options(const struct invocation *call);

/*
 * Imports with the invocation's symbol options added to `options`, showing progress on a terminal,
 * and commits. Returns a struct import_result for each path.
 */
GArray *importing_run(struct invocation *call, struct transaction *transaction,
		      const char *const *paths, struct import_options options, GError **error);

/* Appends "1,234 events and 56 calls over 1.5 s". */
void importing_append_contents(GString *text, const struct trace *trace);

/* Appends the diagnostic as one line of terminal-safe text, without a newline. */
void importing_append_diagnostic(GString *text, const struct diagnostic *problem);
