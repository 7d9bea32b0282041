/*
 * A mismatch is an event of a thread that the CPU's previous switch did not select, with no
 * loss in between. It has one of three causes:
 *
 * - perf followed only some threads, and so recorded only their switch-outs.
 * - ftrace had a pid filter. Every switch then involves a traced thread, which no mismatch does.
 * - The kernel stopped recording without a mark, as with tracing_on or a full buffer.
 */
#pragma once

#include "import/trackers/sched/sched_coverage.h"

/*
 * Sets the switch fields of coverage->tracks, and by cause lacks_switch_ins or traced_tids, or
 * appends a struct loss for each mismatch to `gaps`, which must be empty.
 */
bool switch_mismatches_classify(struct sched_coverage *coverage, GArray *gaps, GError **error);
