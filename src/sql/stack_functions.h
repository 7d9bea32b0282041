/* Registers the SQL functions on stacks. Both functions return an SQLite result code. */
#pragma once

#include "sql/open_traces.h"

/* stack_text(), stack_has() and stack_entry(). */
int functions_stack_register(struct open_traces *traces);

/* The table-valued function frames(). */
int functions_frames_register(struct open_traces *traces);
