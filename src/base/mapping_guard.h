/*
 * Detects that a memory-mapped input file was truncated or rewritten in place.
 *
 * An access beyond the end of a truncated file raises SIGBUS. The handler maps zero pages there, so
 * the access completes and costs nothing in the usual case. Everything read through the mapping is
 * then invalid: call mapping_guard_check_all() before storing a result.
 */
#pragma once

#include "base/error.h"

struct mapping_guard;

/* Call it before mapping `fd`. Until a range is set, it covers all faults of the calling thread. */
struct mapping_guard *mapping_guard_create(int fd);
void mapping_guard_destroy(struct mapping_guard *guard);

void mapping_guard_set_range(struct mapping_guard *guard, const void *start, size_t size);

/* Fails, naming the file, if any guarded file has changed or any access has faulted. */
bool mapping_guard_check_all(GError **error);
