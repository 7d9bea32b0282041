/* Derives the rows of the view clock_offsets. */
#pragma once

#include "store/db.h"

/* Stores the offsets between the trace `trace_name` and earlier imports that overlap it in time. */
bool clock_offsets_derive(sqlite3 *db, const char *trace_name, GError **error);
