/* The `offcpu-time` samples of `perf record --off-cpu`. */
#pragma once

#include "formats/perf/perf_session.h"

/*
 * If the attr's name and config are those of offcpu-time, sets the stack options of the BPF
 * program.
 */
void off_cpu_configure_attr(struct attr *attr);

/* Stores the pid of the thread of a COMM or FORK record, for off_cpu_decode_sample(). */
void off_cpu_track_thread(struct perf_session *perf, const struct record *record);

/* Replaces the placeholders of `record` and `sample`. Returns false if the raw data is truncated.
 */
bool off_cpu_decode_sample(struct perf_session *perf, struct record *record, struct sample *sample);
