/* Help texts, made from the table of commands. */
#pragma once

#include "cli/command.h"

void help_append_overview(GString *text);
void help_append_command(GString *text, const struct command *command);
