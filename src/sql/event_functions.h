/* The SQL functions event_text() and format_field(). */
#pragma once

#include "sql/open_traces.h"

/* Returns an SQLite result code. */
int functions_events_register(struct open_traces *traces);
