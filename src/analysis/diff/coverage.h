/* The time that a recording covers: from its start to its end, except for its loss intervals. */
#pragma once

#include "model/filter_match.h"
#include "store/read/loss_intervals.h"

enum coverage_state {
	COVERAGE_BEFORE_START,
	COVERAGE_RECORDING,
	COVERAGE_LOST,
	COVERAGE_AFTER_END,
};

struct coverage {
	struct time_window window;
	struct loss_intervals gaps;
	uint64_t lost; /* upper bound on the number of lost events; UINT64_MAX if unknown */
	bool has_untimed_losses; /* some events were lost at unknown times, outside `gaps` */
	bool system_wide;	 /* all processes were recorded */
	bool from_exec;		 /* perf started the command, and enabled its events at the exec */
};

bool coverage_init(struct coverage *coverage, struct trace *trace, GError **error);

/* Safe after a failure and on a zeroed struct. */
void coverage_deinit(struct coverage *coverage);

enum coverage_state coverage_get_state(const struct coverage *coverage, int64_t ts);

/* perf records the comm of every thread that it follows, even without samples. False for ftrace. */
bool is_followed_by_perf(const struct trace *trace, const struct stored_thread *thread);
