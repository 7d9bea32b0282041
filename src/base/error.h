/*
 * A function that can fail takes a last argument `GError **error`, and returns false or NULL after
 * setting it. A message starts in lower case, names the cause and, where there is one, the remedy.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TRACEDB_ERROR tracedb_error_quark()
GQuark tracedb_error_quark(void);

enum error_code {
	ERROR_FAILED,
	ERROR_USAGE,	   /* invalid command line */
	ERROR_DAMAGED,	   /* part of an input is corrupt; the rest may be usable */
	ERROR_INTERRUPTED, /* Ctrl-C or a termination signal */
	ERROR_CLOSED_PIPE, /* the reader closed the output pipe */
};

/* These set `error` and evaluate to false, for `return fail(error, ...)`. */
#define fail_with_code(error, code, ...)                                                           \
	({                                                                                         \
		g_set_error(error, TRACEDB_ERROR, code, __VA_ARGS__);                              \
		false;                                                                             \
	})
#define fail(error, ...) fail_with_code(error, ERROR_FAILED, __VA_ARGS__)

static inline bool error_has_code(const GError *error, enum error_code code)
{
	return g_error_matches(error, TRACEDB_ERROR, (int)code);
}
