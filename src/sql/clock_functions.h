/* The SQL function convert_ts(). */
#pragma once

#include "sql/open_traces.h"

int functions_clock_register(struct open_traces *traces);
