/* Times the fault tracepoints by the function_graph calls of handle_mm_fault that follow them. */
#pragma once

#include "import/trackers/fault_writer.h"

/* `types` is an array of struct fault_type. Does nothing if the trace has no such calls. */
bool fault_handler_calls_pair(struct fault_writer *writer, const GArray *types, GError **error);
