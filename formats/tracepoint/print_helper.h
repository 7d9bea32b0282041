/*
 * Evaluates the helpers of print formats, such as __print_flags() and %pI4, with libtraceevent.
 *
 * The library trusts formats and records: it divides by zero, follows any offset and length, and
 * prints its own heap addresses. It therefore receives neither from a recording. Each helper is a
 * synthetic event with a generated format, and a record built from one validated value.
 */
#pragma once

#include "base/cursor.h"

#include <glib.h>

enum helper_type {
	HELPER_FLAGS, /* prints a number, like HELPER_SYMBOLIC */
	HELPER_SYMBOLIC,
	HELPER_HEX, /* prints bytes, like all that follow */
	HELPER_HEX_STRING,
	HELPER_ARRAY,
	HELPER_DYNAMIC_ARRAY, /* has no struct print_helper: older libtraceevents lack it */
	HELPER_BITMASK,
	HELPER_CPUMASK,
	HELPER_POINTER,
};

struct print_helper;

/* `detail` is the delimiter for HELPER_FLAGS, the %p extension for HELPER_POINTER, else NULL. */
struct print_helper *print_helper_create(enum helper_type type, const char *detail,
					 bool big_endian);
void print_helper_destroy(struct print_helper *helper);

/* Whether HELPER_POINTER supports this %p extension. */
bool print_helper_supports_extension(const char *extension);

/* Before the first use: adds an entry to the table of flags or symbols. */
void print_helper_add(struct print_helper *helper, uint64_t value, const char *name);

/*
 * As print_helper_add(), for an unresolved enum name. Only those that libtraceevent knows are
 * added.
 */
void print_helper_add_named(struct print_helper *helper, const char *constant, const char *name);

void print_helper_append_number(GString *out, struct print_helper *helper, uint64_t value);

/* `data` is in the recording's byte order, in elements of 1, 2, 4 or 8 bytes. */
void print_helper_append_bytes(GString *out, struct print_helper *helper, struct bytes data,
			       size_t element_size);
