/* Runs the command that the command line names, and turns its outcome into an exit status. */
#include "base/interrupt.h"
#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/help.h"
#include "cli/output_paths.h"

#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

static bool open_output(struct invocation *call, const char *path, GError **error)
{
	call->out = stream_create(path, error);
	return call->out;
}

static bool run_command(struct invocation *call, char *const *words, size_t index, GError **error)
{
	call->command = command_find(words[index], error);
	if (!call->command || !arguments_parse(call, words, index, error))
		return false;
	if (option_is_set(call, "help")) {
		if (open_output(call, NULL, error))
			help_append_command(call->out->text, call->command);
		return call->out;
	}
	if (!arguments_apply(call, error))
		return false;
	if (!output_paths_check(call, error))
		return false;
	if (!open_output(call, option_get_text(call, "output"), error))
		return false;
	call->out->wide = option_is_set(call, "wide");
	stream_update_width(call->out);
	if (call->command->paged && !option_is_set(call, "no-pager"))
		stream_enable_pager(call->out);
	return call->command->run(call, error);
}

static bool matches_option(const char *word, const char *letter, const char *name)
{
	return !strcmp(word, letter) || !strcmp(word, name);
}

static bool dispatch_command(struct invocation *call, char *const *words, GError **error)
{
	const size_t index = arguments_find_command(words);
	const char *word = words[index];

	if (!word) {
		g_autoptr(GString) overview = g_string_new(NULL);

		help_append_overview(overview);
		invocation_print_note(call, "%s", overview->str);
		return fail_with_code(error, ERROR_USAGE, "no command was given");
	}
	if (!strcmp(word, "--complete") && words[index + 1])
		return open_output(call, NULL, error) &&
		       complete_line(words[index + 1], words[index + 2] ?: "", call->out, error);
	if (*word != '-')
		return run_command(call, words, index, error);
	if (!open_output(call, NULL, error))
		return false;
	if (matches_option(word, "-h", "--help"))
		help_append_overview(call->out->text);
	else if (matches_option(word, "-V", "--version"))
		g_string_append_printf(call->out->text, PACKAGE_STRING "\nSQLite %s\n",
				       sqlite3_libversion());
	else
		return fail_with_code(error, ERROR_USAGE,
				      "only -d may come before the command, not '%s'", word);
	return true;
}

static enum exit_status report_outcome(struct invocation *call, const GError *error)
{
	if (error_has_code(error, ERROR_CLOSED_PIPE))
		return call->status;
	invocation_print_note(call, "tracedb: %s", error->message);
	if (call->command && error_has_code(error, ERROR_USAGE))
		invocation_print_note(call, "See 'tracedb help %s'.", call->command->name);
	if (call->out)
		stream_flush(call->out, NULL);
	return error_has_code(error, ERROR_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}

/* Prints the messages that lower layers emit through g_message(), from any thread. */
static void print_message(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
			  const char *message, void *data G_GNUC_UNUSED)
{
	struct invocation without_output = { 0 };

	invocation_print_note(&without_output, "%s", message);
}

/* If a standard descriptor is closed, a file opened later would reuse it and receive the output. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
	}
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	/* Files that libraries create are private too: the history, and those of VACUUM INTO. */
	struct invocation call = { .user_umask = umask(0077) };

	reserve_standard_descriptors();
	g_log_set_handler(NULL, G_LOG_LEVEL_MESSAGE, print_message, NULL);
	/* A closed pipe and a file past its size limit become failed writes. */
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);

	if (dispatch_command(&call, argv + (argc > 0), &error)) {
		invocation_end_rows(&call);
		stream_finish(call.out, &error);
	}

	const enum exit_status status = error ? report_outcome(&call, error) : call.status;

	g_clear_pointer(&call.writer, row_writer_destroy);
	g_clear_pointer(&call.out, stream_destroy);
	arguments_deinit(&call);
	if (error)
		interrupt_raise_pending();
	return (int)status;
}
