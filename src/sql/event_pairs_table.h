/* The table-valued function event_pairs(trace, begin_event, end_event, key_fields). */
#pragma once

#include "sql/open_traces.h"

int functions_event_pairs_register(struct open_traces *traces);
