/* Stores system calls, and as plain spans those whose entry is missing. */
#pragma once

#include "store/write/interval_writer.h"

bool syscall_tracker_run(struct interval_writer *writer, GError **error);
