/*
 * The definition of a command. Parsing, help and completion all use these tables.
 *
 * To add a command, write src/cli/commands/NAME_command.c that defines `const struct command
 * NAME_command`, and add it to commands.def and Makemodule.am.
 */
#pragma once

#include "base/error.h"
#include "model/filter.h"
#include "output/rows/row_writer.h"

enum exit_status {
	STATUS_DONE,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_CHECK_FAILED, /* the command ran, and a check such as --fail-above failed */
};

/* What the shell offers for an operand, or for an option's value. */
enum completion {
	COMPLETE_NOTHING,
	COMPLETE_FILE,
	COMPLETE_DIRECTORY,
	COMPLETE_TRACE,		/* a trace's name */
	COMPLETE_TRACE_OR_FILE, /* a trace's name or a recording's path */
	COMPLETE_EVENT,
	COMPLETE_VIEW,
	COMPLETE_COMMAND,
};

/* An option group is an array of these, terminated by { 0 }. */
struct cli_option {
	const char *name;  /* without the dashes */
	const char *value; /* its name in the help, such as "FILE"; NULL if it takes none */
	const char *help;  /* in lower case, without a full stop; wrapped when shown */
	char letter;
	const char *const *choices; /* the only values accepted, ended by NULL */
	bool list; /* the value is a comma-separated list, which the command validates */
	enum completion completion;
};

#define CHOICES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define OPTION_GROUPS(...) ((const struct cli_option *const[]){ __VA_ARGS__, NULL })

/* The shared groups, which fill in struct invocation. Every command also has -d and --help. */
extern const struct cli_option format_options[]; /* --format, --wide */
extern const struct cli_option output_options[]; /* -o, --no-pager */
extern const struct cli_option limit_options[];	 /* -n */
extern const struct cli_option span_options[]; /* --during, --spans-from; a session applies them */
extern const struct cli_option filter_options[]; /* --pid, --tid, --cpu, --comm, --event, --time */

#define ANY_NUMBER SIZE_MAX

struct invocation;

struct command {
	const char *name;
	const char *usage;	 /* the operands, such as "[TRACE]" */
	const char *summary;	 /* one line, in lower case, without a full stop */
	const char *description; /* sentences, wrapped when shown; "\n" ends a line; may be NULL */
	const char *example;	 /* whole command lines, one a line */
	const struct cli_option *const *options; /* OPTION_GROUPS(own, format_options, ...) */
	size_t min_operands;
	size_t max_operands;
	enum completion completion; /* of the operands */
	bool paged;		    /* on a terminal, the output goes through the user's pager */

	/* The caller reports the error, and flushes the output. ERROR_USAGE gives status 2. */
	bool (*run)(struct invocation *call, GError **error);
};

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef COMMAND

/* In the order of `tracedb --help`, and ended by NULL. */
extern const struct command *const commands[];

/* Fails with ERROR_USAGE and a suggestion. */
const struct command *command_find(const char *name, GError **error);

/* All the options that the command takes, as const struct cli_option *. */
GPtrArray *command_list_options(const struct command *command);

/* One run of a command. Its strings are borrowed from the command line. */
struct invocation {
	const struct command *command;
	const char **operands; /* ended by NULL, so operands[0] is NULL for a TRACE left out */
	size_t operand_count;
	const char *database;	 /* -d, or the default */
	enum row_format format;	 /* --format */
	uint64_t limit;		 /* -n, or INT64_MAX */
	struct filter filter;	 /* from any options named as those of filter_options */
	struct stream *out;	 /* standard output, the pager or -o FILE, for free text */
	enum exit_status status; /* a command that succeeds may set STATUS_CHECK_FAILED */
	mode_t user_umask;	 /* the umask that the process started with */

	/* Private. */
	GArray *given;
	struct row_writer *writer;
};

/* Options are looked up by their long name. An option that the command lacks is not set. */
bool option_is_set(const struct invocation *call, const char *name);

/* Fails with ERROR_USAGE if both were given. */
bool options_check_exclusive(const struct invocation *call, const char *first, const char *second,
			     GError **error);

/* The last value given, or NULL. */
const char *option_get_text(const struct invocation *call, const char *name);

/* All values in order, NULL-terminated. Free the array with g_free(); the strings are borrowed. */
const char **option_get_texts(const struct invocation *call, const char *name);

/* The index of the value in the option's choices; 0 if the option is not set. */
unsigned int option_get_choice(const struct invocation *call, const char *name);

/* These leave `*result` unchanged if the option is not set, and fail with ERROR_USAGE. */
bool option_get_integer(const struct invocation *call, const char *name, int64_t min, int64_t max,
			int64_t *result, GError **error);
bool option_get_real(const struct invocation *call, const char *name, double min, double max,
		     double *result, GError **error);
bool option_get_duration(const struct invocation *call, const char *name, int64_t *nanoseconds,
			 GError **error);

/* Ends the previous result, and returns a sink for the next one in the selected format. */
struct row_sink *invocation_begin_rows(struct invocation *call);

/* Ends the current result, which is required before free text. Returns its row count. */
uint64_t invocation_end_rows(struct invocation *call);

/* Prints a line to standard error, after the output so far. */
void invocation_print_note(struct invocation *call, const char *format, ...) G_GNUC_PRINTF(2, 3);
