#include "analysis/sched/sleep_clock.h"

#include "base/idmap.h"
#include "store/read/loss_intervals.h"
#include "store/read/state_reader.h"

#define MAX_READINGS 512

struct reading {
	int64_t since;
	int64_t asleep;
};

struct sleep_clocks {
	struct filter filter;
	struct state_reader *reader;
	const struct state_interval *next;
	struct loss_intervals losses;
	/* maps a thread index to the start of its latest truncated sleep */
	struct idmap truncated_sleeps;
	int64_t start;
	/* maps get_thread_or_idle_key() to a GArray of the latest readings */
	struct idmap history_by_key;
	GPtrArray *histories;
};

static bool open_sources(struct sleep_clocks *clocks, struct trace *trace, GError **error)
{
	if (!loss_intervals_init(&clocks->losses, trace,
				 sched_event_types_from_trace(trace).sched_switch, error))
		return false;
	clocks->reader = state_reader_create(trace, &clocks->filter, READ_ON_AND_OFF_CPU, error);
	if (!clocks->reader)
		return false;
	clocks->next = state_reader_next(clocks->reader);
	return true;
}

struct sleep_clocks *sleep_clocks_create(struct trace *trace, struct time_bound from,
					 GError **error)
{
	struct sleep_clocks *clocks = g_new0(struct sleep_clocks, 1);

	clocks->filter.from = from;
	clocks->start =
		MAX(trace->first_ts, filter_get_window(&clocks->filter, trace->first_ts).from);
	clocks->histories = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	if (!open_sources(clocks, trace, error))
		g_clear_pointer(&clocks, sleep_clocks_destroy);
	return clocks;
}

void sleep_clocks_destroy(struct sleep_clocks *clocks)
{
	if (!clocks)
		return;
	state_reader_destroy(clocks->reader);
	loss_intervals_deinit(&clocks->losses);
	idmap_deinit(&clocks->truncated_sleeps);
	idmap_deinit(&clocks->history_by_key);
	g_ptr_array_unref(clocks->histories);
	g_free(clocks);
}

static void add_reading(struct sleep_clocks *clocks, uint64_t key,
			const struct state_interval *interval)
{
	GArray *history = idmap_get_pointer(&clocks->history_by_key, key);

	if (!history) {
		history = g_array_new(FALSE, FALSE, sizeof(struct reading));
		g_array_append_vals(history, &(struct reading){ .since = INT64_MIN, .asleep = 0 },
				    1);
		g_ptr_array_add(clocks->histories, history);
		idmap_put_pointer(&clocks->history_by_key, key, history);
	}

	const uint64_t before = g_array_index(history, struct reading, history->len - 1).asleep;
	const int64_t dur = state_reader_clip_duration(clocks->reader, interval);

	if (history->len == MAX_READINGS)
		g_array_remove_range(history, 0, MAX_READINGS / 2);
	g_array_append_vals(history,
			    &(struct reading){ .since = interval->to,
					       .asleep = (int64_t)((before + dur) & INT64_MAX) },
			    1);
}

static void process_interval(struct sleep_clocks *clocks, const struct state_interval *interval)
{
	static const struct stored_thread idle;
	const struct stored_thread *thread = interval->task->thread;

	if (!thread->tid)
		return;
	if (interval->state == STATE_RUNNING)
		add_reading(clocks, get_thread_or_idle_key(&idle, interval->cpu), interval);
	else if (interval->truncation)
		idmap_put(&clocks->truncated_sleeps, thread->index, MAX(interval->from, 1));
	else
		add_reading(clocks, get_thread_or_idle_key(thread, interval->cpu), interval);
}

int64_t sleep_clocks_read(struct sleep_clocks *clocks, const struct stored_thread *thread,
			  int32_t cpu, int64_t ts)
{
	for (; clocks->next && clocks->next->to <= ts;
	     clocks->next = state_reader_next(clocks->reader))
		process_interval(clocks, clocks->next);
	if (ts < clocks->start)
		return SLEEP_UNKNOWN;

	const GArray *history =
		idmap_get_pointer(&clocks->history_by_key, get_thread_or_idle_key(thread, cpu));

	for (size_t i = history ? history->len : 0; i--;) {
		if (g_array_index(history, struct reading, i).since <= ts)
			return g_array_index(history, struct reading, i).asleep;
	}
	return history ? SLEEP_UNKNOWN : 0;
}

bool sleep_clocks_have_gap(const struct sleep_clocks *clocks, const struct stored_thread *thread,
			   int64_t from, int64_t to)
{
	const int64_t sleep_ts = (int64_t)idmap_get(&clocks->truncated_sleeps, thread->index);

	return (sleep_ts && sleep_ts >= from && sleep_ts < to) ||
	       loss_intervals_overlap(&clocks->losses, from, to);
}

uint64_t sleep_clocks_count_mismatches(const struct sleep_clocks *clocks)
{
	return state_reader_get_stats(clocks->reader).missing_switch_count;
}

bool sleep_clocks_finish(struct sleep_clocks *clocks, GError **error)
{
	return state_reader_finish(clocks->reader, error);
}
