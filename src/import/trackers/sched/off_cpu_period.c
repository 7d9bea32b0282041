#include "import/trackers/sched/off_cpu_period.h"

/* Before Linux 4.14, the state I was printed as D|N. */
static enum sched_state classify_switch_state(const char *letters)
{
	switch (letters ? *letters : 'S') {
	case 'R':
		return STATE_PREEMPTED;
	case 'D':
		return strchr(letters, 'N') ? STATE_IDLE : STATE_UNINTERRUPTIBLE;
	case 'I':
		return STATE_IDLE;
	case 'T':
	case 't':
		return STATE_STOPPED;
	default:
		return STATE_SLEEPING;
	}
}

void off_cpu_period_begin(struct off_cpu_period *period, const struct state_interval *run)
{
	*period = (struct off_cpu_period){
		.first = {
			.state = classify_switch_state(run->switch_out.state),
			.task = run->task,
			.cpu = run->cpu,
			.from = run->to,
			.switch_out = { .stack_id = run->switch_out.stack_id,
					.state = run->switch_out.state },
		},
	};
}

void off_cpu_period_set_cpu(struct off_cpu_period *period, int32_t cpu)
{
	if (cpu == UNKNOWN_ID)
		return;
	period->wait.cpu = cpu;
	if (period->first.state == STATE_PREEMPTED)
		period->first.cpu = cpu;
}

/* Sets interval->to to `ts`, or to the last time before it at which the state is certain. */
static void set_interval_end(struct state_interval *interval, const struct sched_coverage *coverage,
			     int64_t ts, uint8_t truncation)
{
	struct time_window gap;

	interval->to = ts;
	interval->truncation = truncation;
	if (loss_intervals_find_extent(&coverage->gaps, interval->from, ts, &gap)) {
		interval->to = MAX(interval->from, gap.from);
		interval->truncation = loss_intervals_overlap(&coverage->losses, interval->from, ts)
					       ? TRUNCATED_BY_LOSS
					       : TRUNCATED_BY_MISSING_SWITCH;
	} else if (truncation == TRUNCATED_BY_MISSING_SWITCH) {
		interval->to = interval->from;
	}
}

void off_cpu_period_end(struct off_cpu_period *period, const struct sched_coverage *coverage,
			struct state_writer *writer, int64_t ts, uint8_t truncation)
{
	struct state_interval *first = &period->first, *wait = &period->wait;
	const bool has_wait = wait->task && first->state != STATE_PREEMPTED;

	if (period->left_coverage)
		truncation = TRUNCATED_BY_MISSING_SWITCH;
	if (first->task) {
		set_interval_end(first, coverage, has_wait ? wait->from : ts,
				 has_wait ? 0 : truncation);
		if (has_wait && !first->truncation)
			first->waker = wait->waker;
		state_writer_add_interval(writer, first);
	}
	if (has_wait) {
		wait->follows_sleep = first->task && !first->truncation;
		if (wait->follows_sleep)
			wait->switch_out = first->switch_out;
		set_interval_end(wait, coverage, ts, truncation);
		state_writer_add_interval(writer, wait);
	}
	*period = (struct off_cpu_period){ 0 };
}
