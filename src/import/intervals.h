/*
 * Derives a trace's intervals from its stored events. An import and an upgrade run the same pass.
 * It follows the storing of all events, because a loss is reported only after the time that it
 * covers, and later records can correct a thread's identity.
 */
#pragma once

#include "store/db.h"

/* Runs every interval tracker on the trace, in the caller's transaction. */
bool intervals_derive(sqlite3 *db, const char *trace_name, GError **error);
