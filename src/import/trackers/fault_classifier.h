/* Decides what holds for all faults of an event type. It reads no events. */
#pragma once

#include "store/read/fault_types.h"

/* Stores the classification, and returns the types as fault_types_load() does. */
GArray *fault_classifier_run(const struct trace *trace, GError **error);
