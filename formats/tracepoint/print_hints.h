#pragma once

#include "formats/tracepoint/field.h"

/*
 * Infers from the "print fmt:" text which fields are symbols, addresses, or binary data declared as
 * char. Malformed text is ignored.
 */
void print_hints_apply(struct field *fields, size_t field_count, const char *print);
