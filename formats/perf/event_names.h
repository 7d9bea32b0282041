/* perf's names for numeric event configs and clock ids. */
#pragma once

#include "formats/perf/perf_session.h"

/* The recorded name, or else the one that perf derives from the type and config. */
char *perf_get_event_name(const struct attr *attr);

/* A POSIX clock under ftrace's name for it, so that equal clocks have equal names. */
char *perf_get_clock_name(uint32_t clock_id);
