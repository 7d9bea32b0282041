/* Runs the user's SQL and dot commands, from a script or from the prompt. */
#pragma once

#include "cli/command.h"
#include "cli/shell/authorizer.h"
#include "cli/shell/sql_errors.h"
#include "cli/shell/view_shadows.h"

struct shell {
	struct invocation *call;
	sqlite3 *db;
	struct authorizer authorizer;
	struct view_shadows shadows;
	GHashTable *params;
	bool nanoseconds; /* no trace has a clock that counts ticks */
	bool timer;
	bool quit;
};

/* Runs the statements in order, and stops at the first that fails. */
bool shell_run(struct shell *shell, const struct script *script, GError **error);

/* Runs the dot command in the line at `position`. */
bool shell_run_dot(struct shell *shell, const struct script *script, const char *position,
		   GError **error);

/* Adds the dot commands' names to `names`. */
void shell_add_dot_names(GPtrArray *names);

/* Runs the interactive prompt until the user exits. */
bool shell_run_prompt(struct shell *shell, GError **error);
