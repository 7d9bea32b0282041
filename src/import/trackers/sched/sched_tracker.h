/*
 * Stores the rows behind thread_states and sched_slices. The times are those of perf's switch
 * records if the trace has any, and otherwise those of sched_switch.
 */
#pragma once

#include "store/write/interval_writer.h"

bool sched_tracker_run(struct interval_writer *writer, GError **error);
