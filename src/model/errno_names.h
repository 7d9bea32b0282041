/*
 * Linux's generic error numbers. The host's <errno.h> is not used: it lacks the kernel's internal
 * codes, and its numbers differ on Alpha, MIPS, PA-RISC and SPARC.
 */
#pragma once

#include <stdint.h>

/* A return value from -MAX_ERRNO to -1 is an error, as in the kernel's IS_ERR_VALUE(). */
#define MAX_ERRNO 4095

/* Returns a name such as "ENOENT" for a positive `number`, or NULL if it has none. */
const char *errno_get_name(uint64_t number);
