/* The trackers of the kinds of span other than system calls, interrupts and faults. */
#pragma once

#include "store/write/interval_writer.h"

bool block_tracker_run(struct interval_writer *writer, GError **error);
bool idle_tracker_run(struct interval_writer *writer, GError **error);
bool lock_tracker_run(struct interval_writer *writer, GError **error);
bool marker_tracker_run(struct interval_writer *writer, GError **error);
bool probe_tracker_run(struct interval_writer *writer, GError **error);
bool workqueue_tracker_run(struct interval_writer *writer, GError **error);
