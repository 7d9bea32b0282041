#pragma once

#include "formats/recording.h"

/* perf.data as a file, a pipe or a directory, from perf, simpleperf or hiperf. */
extern const struct reader_ops perf_reader;

/* Appends the paths of a directory's data.N files, in order of N. */
void perf_list_parts(const char *directory, GPtrArray *paths);
