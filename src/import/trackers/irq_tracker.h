/* Stores the executions of interrupt handlers as spans. */
#pragma once

#include "store/write/interval_writer.h"

bool irq_tracker_run(struct interval_writer *writer, GError **error);
