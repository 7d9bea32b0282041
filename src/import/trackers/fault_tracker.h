/* Classifies a trace's page faults, and derives their outcomes, durations and spans. */
#pragma once

#include "store/write/interval_writer.h"

bool fault_tracker_run(struct interval_writer *writer, GError **error);
