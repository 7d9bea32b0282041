/* Splits a command line into a command, its options and its operands. */
#pragma once

#include "cli/command.h"

#define DEFAULT_DATABASE "trace.db"

struct parsed_option {
	const struct cli_option *option;
	const char *value; /* NULL if the option takes none */
};

/* Returns the index of the command's name, after any -d FILE. words[index] may be NULL. */
size_t arguments_find_command(char *const *words);

/*
 * Fills in the operands and options of `call` from all words except words[command_index]. After a
 * failure, `call` holds the arguments before the invalid one.
 */
bool arguments_parse(struct invocation *call, char *const *words, size_t command_index,
		     GError **error);

/* Checks the values and the number of operands, and applies the shared options. */
bool arguments_apply(struct invocation *call, GError **error);

/* Frees what arguments_parse() and arguments_apply() allocated. */
void arguments_deinit(struct invocation *call);
