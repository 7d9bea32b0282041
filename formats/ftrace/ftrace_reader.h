#pragma once

#include "formats/recording.h"

/* trace-cmd's trace.dat, versions 6 and 7. */
extern const struct reader_ops ftrace_reader;
