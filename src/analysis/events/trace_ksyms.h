/* The kernel symbol table of a stored trace. */
#pragma once

#include "store/read/trace.h"
#include "symbolize/kernel/ksyms.h"

/* Builds the table at the first call. It is valid until trace_close(). */
const struct ksyms *trace_get_ksyms(struct trace *trace, GError **error);

/* Sets `*name` to the symbol at `address`, or to NULL if there is none or two boots disagree. */
bool trace_find_ksym(struct trace *trace, uint64_t address, const char **name, GError **error);
