/* Access to a running command's option values and output. */
#include "cli/arguments.h"
#include "output/terminal.h"

#include <inttypes.h>
#include <stdio.h>

static const struct parsed_option *find_last_option(const struct invocation *call, const char *name)
{
	for (size_t i = call->given->len; i--;) {
		const struct parsed_option *given =
			&g_array_index(call->given, struct parsed_option, i);

		if (!strcmp(given->option->name, name))
			return given;
	}
	return NULL;
}

bool option_is_set(const struct invocation *call, const char *name)
{
	return find_last_option(call, name);
}

bool options_check_exclusive(const struct invocation *call, const char *first, const char *second,
			     GError **error)
{
	return !option_is_set(call, first) || !option_is_set(call, second) ||
	       fail_with_code(error, ERROR_USAGE, "--%s and --%s exclude each other", first,
			      second);
}

const char *option_get_text(const struct invocation *call, const char *name)
{
	const struct parsed_option *given = find_last_option(call, name);

	return given ? given->value : NULL;
}

const char **option_get_texts(const struct invocation *call, const char *name)
{
	const struct parsed_option *given = (const struct parsed_option *)call->given->data;
	const char **values = g_new0(const char *, call->given->len + 1);

	for (size_t i = 0, count = 0; i < call->given->len; i++) {
		if (!strcmp(given[i].option->name, name))
			values[count++] = given[i].value;
	}
	return values;
}

unsigned int option_get_choice(const struct invocation *call, const char *name)
{
	const struct parsed_option *given = find_last_option(call, name);

	for (unsigned int i = 0; given && given->option->choices[i]; i++) {
		if (!strcmp(given->option->choices[i], given->value))
			return i;
	}
	return 0;
}

bool option_get_integer(const struct invocation *call, const char *name, int64_t min, int64_t max,
			int64_t *result, GError **error)
{
	const char *text = option_get_text(call, name);

	if (!text || g_ascii_string_to_signed(text, 10, min, max, result, NULL))
		return true;
	return fail_with_code(error, ERROR_USAGE,
			      "--%s: '%s' is not a whole number from %" PRId64 " to %" PRId64, name,
			      text, min, max);
}

bool option_get_real(const struct invocation *call, const char *name, double min, double max,
		     double *result, GError **error)
{
	const char *text = option_get_text(call, name);
	char *end;

	if (!text)
		return true;
	*result = g_ascii_strtod(text, &end);
	return (end != text && !*end && *result >= min && *result <= max) ||
	       fail_with_code(error, ERROR_USAGE, "--%s: '%s' is not a number from %g to %g", name,
			      text, min, max);
}

bool option_get_duration(const struct invocation *call, const char *name, int64_t *nanoseconds,
			 GError **error)
{
	const char *text = option_get_text(call, name);

	if (!text || duration_parse(text, nanoseconds, error))
		return true;
	g_prefix_error(error, "--%s: ", name);
	return false;
}

uint64_t invocation_end_rows(struct invocation *call)
{
	if (!call->writer)
		return 0;

	const uint64_t rows = call->writer->rows;

	row_writer_finish(call->writer);
	g_clear_pointer(&call->writer, row_writer_destroy);
	return rows;
}

struct row_sink *invocation_begin_rows(struct invocation *call)
{
	/* Consecutive results are separated by an empty line, in formats that allow it. */
	if (call->writer && call->writer->begun && call->format <= FORMAT_CSV) {
		invocation_end_rows(call);
		g_string_append_c(call->out->text, '\n');
	}
	invocation_end_rows(call);
	call->writer = row_writer_create(call->format, call->out);
	return &call->writer->sink;
}

void invocation_print_note(struct invocation *call, const char *format, ...)
{
	g_autoptr(GString) safe = g_string_new(NULL);
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	terminal_append_lines(safe, message, strlen(message));
	g_string_append_c(safe, '\n');
	if (call->writer && call->writer->rows)
		row_writer_release(call->writer);
	if (call->out)
		stream_write_note(call->out, safe->str);
	else
		(void)fputs(safe->str, stderr);
}
