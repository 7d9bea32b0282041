#include "output/stream.h"

#include "base/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_WIDTH 80

static bool is_variable_set(const char *variable)
{
	const char *value = g_getenv(variable);

	return value && *value;
}

static bool is_capable_terminal(int fd)
{
	return isatty(fd) && is_variable_set("TERM") && strcmp(g_getenv("TERM"), "dumb") != 0;
}

void stream_update_width(struct stream *stream)
{
	struct winsize size;
	guint64 columns;

	stream->width = 0;
	if (stream->wide || (!stream->pager && !isatty(stream->fd)))
		return;
	if (is_variable_set("COLUMNS") &&
	    g_ascii_string_to_unsigned(g_getenv("COLUMNS"), 10, 1, G_MAXUINT16, &columns, NULL))
		stream->width = columns;
	else if (!ioctl(stream->pager ? STDOUT_FILENO : stream->fd, TIOCGWINSZ, &size) &&
		 size.ws_col)
		stream->width = size.ws_col;
	else
		stream->width = DEFAULT_WIDTH;
}

struct stream *stream_create(const char *path, GError **error)
{
	struct stream *stream = g_new(struct stream, 1);

	*stream = (struct stream){
		.text = g_string_new(NULL),
		.fd = STDOUT_FILENO,
		.file.fd = -1,
		.permissions.mode = 0600,
	};
	if (path && strcmp(path, "-") != 0) {
		stream->path = g_strdup(path);
		if (!output_file_init(&stream->file, path, error)) {
			g_prefix_error(error, "%s: ", path);
			stream_destroy(stream);
			return NULL;
		}
		stream->fd = stream->file.fd;
	}
	stream->color = is_capable_terminal(stream->fd) && !is_variable_set("NO_COLOR");
	stream_update_width(stream);
	return stream;
}

static void wait_for_pager(struct stream *stream)
{
	if (!stream->pager)
		return;
	close(stream->fd);
	while (waitpid(stream->pager, NULL, 0) < 0 && errno == EINTR)
		;
	stream->pager = 0;
	stream->fd = STDOUT_FILENO;
	stream->wants_pager = true;
	g_clear_error(&stream->failure);
}

void stream_destroy(struct stream *stream)
{
	wait_for_pager(stream);
	output_file_deinit(&stream->file);
	g_string_free(stream->text, true);
	g_clear_error(&stream->failure);
	g_free(stream->path);
	g_free(stream);
}

void stream_enable_pager(struct stream *stream)
{
	stream->wants_pager = !stream->path && is_capable_terminal(stream->fd);
}

/* Returns the pager's command line, or NULL if it is disabled or not installed. */
static const char *choose_pager(void)
{
	const char *command = g_getenv("TRACEDB_PAGER") ?: g_getenv("PAGER") ?: "less";
	g_auto(GStrv) argv = NULL;

	if (!g_shell_parse_argv(command, NULL, &argv, NULL))
		return NULL;

	g_autofree char *program = g_find_program_in_path(argv[0]);

	return program || strchr(argv[0], '=') ? command : NULL;
}

static void start_pager(struct stream *stream)
{
	const char *command = choose_pager();
	const char *argv[] = { "/bin/sh", "-c", command, NULL };

	stream->wants_pager = false;
	if (!command)
		return;

	/* Makes less exit if the text fits one screen, pass colours, and not clear the screen. */
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRX", false);

	/* Ctrl-C also reaches the pager, which must exit before the shell regains the terminal. */
	if (g_spawn_async_with_pipes(NULL, (char **)argv, environment, G_SPAWN_DO_NOT_REAP_CHILD,
				     NULL, NULL, &stream->pager, &stream->fd, NULL, NULL, NULL))
		interrupt_install_handlers();
}

static bool write_all(const struct stream *stream, const char *data, size_t size, GError **error)
{
	while (size) {
		if (!interrupt_check(error))
			return false;

		const ssize_t written_size = write(stream->fd, data, size);

		if (written_size >= 0) {
			data += written_size;
			size -= written_size;
		} else if (errno == EPIPE) {
			return fail_with_code(error, ERROR_CLOSED_PIPE, "the output was closed");
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = stream->fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return fail(error, "cannot write to %s: %s",
				    stream->path ?: "standard output", g_strerror(errno));
		}
	}
	return true;
}

bool stream_flush(struct stream *stream, GError **error)
{
	if (stream->wants_pager && stream->text->len)
		start_pager(stream);

	if (!stream->failure)
		write_all(stream, stream->text->str, stream->text->len, &stream->failure);
	g_string_truncate(stream->text, 0);
	if (!stream->failure)
		return true;
	g_propagate_error(error, g_error_copy(stream->failure));
	return false;
}

void stream_write_note(struct stream *stream, const char *text)
{
	const bool paged = stream->pager || (stream->wants_pager && stream->text->len);

	if (paged && isatty(STDERR_FILENO) && !stream->failure) {
		g_string_append(stream->text, text);
		return;
	}
	stream_flush(stream, NULL);
	(void)fputs(text, stderr);
}

bool stream_close_pager(struct stream *stream, GError **error)
{
	stream_flush(stream, NULL);
	wait_for_pager(stream);
	if (error_has_code(stream->failure, ERROR_INTERRUPTED))
		g_clear_error(&stream->failure);
	return stream_flush(stream, error);
}

bool stream_finish(struct stream *stream, GError **error)
{
	if (!stream_flush(stream, error))
		return false;
	if (output_file_commit(&stream->file, stream->permissions, error))
		return true;
	g_prefix_error(error, "%s: ", stream->path);
	return false;
}
