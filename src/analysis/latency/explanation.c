#include "analysis/latency/explanation.h"

#include "base/cleanup.h"
#include "base/top_n.h"

/* Two threads can wake each other any number of times during a third one's sleep. */
enum {
	MAX_CHAIN_LENGTH = 8
};

struct state_rankings {
	struct top_n by_state[SCHED_STATE_COUNT]; /* of struct explained_interval */
};

/* The state of the search for a waker's last sleep before the wake-up that it caused. */
struct sleep_search {
	struct time_window window;
	int64_t observed_until;
	bool has_gap; /* states are missing after `sleep`, or in `window` if there is no sleep */
	struct state_interval sleep; /* its task is NULL if there is none */
};

static void state_rankings_deinit(struct state_rankings *rankings)
{
	for (size_t i = 0; i < SCHED_STATE_COUNT; i++)
		top_n_deinit(&rankings->by_state[i]);
}

static struct explained_interval copy_interval(const struct state_interval *interval)
{
	return (struct explained_interval){
		.interval = {
			.state = interval->state,
			.task = interval->task,
			.cpu = interval->cpu,
			.from = interval->from,
			.to = interval->to,
			.truncation = interval->truncation,
			.switch_out = { .stack_id = interval->switch_out.stack_id },
			.waker = interval->waker,
		},
		.window = { .from = interval->from, .to = interval->to },
		.dur = interval->to - interval->from,
	};
}

static bool read_states(struct explanation *explanation, struct trace *trace,
			const struct filter *filter, struct state_rankings *rankings,
			GError **error)
{
	const struct time_window window = filter_get_window(filter, trace->first_ts);
	g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
	g_autoptr(StateReader) reader = state_reader_create(trace, filter, READ_EACH_STATE, error);
	const struct state_interval *interval;

	if (!reader)
		return false;
	while ((interval = state_reader_next(reader))) {
		struct explained_interval item = copy_interval(interval);

		item.window = time_window_intersect(item.window, window);
		item.spans = filter_get_spans(filter, trace);
		item.dur = state_reader_clip_duration(reader, interval);
		if (item.dur <= 0 || interval->task->thread->tid == 0)
			continue;
		g_hash_table_add(threads, &trace->threads[interval->task->thread->index]);
		state_total_add(&explanation->states[interval->state], item.dur,
				interval->truncation);
		state_total_add(&explanation->all_states, item.dur, interval->truncation);
		top_n_insert(&rankings->by_state[interval->state], (uint64_t)item.dur,
			     explanation->all_states.count, &item);
	}
	explanation->thread_count = g_hash_table_size(threads);
	return state_reader_finish(reader, error);
}

static void update_search(struct sleep_search *search, const struct state_interval *interval)
{
	if (interval->from > search->observed_until ||
	    interval->truncation & (TRUNCATED_BY_LOSS | TRUNCATED_BY_MISSING_SWITCH))
		search->has_gap = true;
	search->observed_until = interval->to;
	if (sched_state_is_blocked(interval->state) && interval->to > search->window.from &&
	    interval->to < search->window.to) {
		search->sleep = *interval;
		search->has_gap = false;
	}
}

static bool find_last_sleep(struct trace *trace, const struct stored_thread *thread,
			    struct sleep_search *search, GError **error)
{
	const struct filter filter = filter_from_window(search->window);
	g_autoptr(StateReader) reader = state_reader_create(trace, &filter, READ_EACH_STATE, error);
	const struct state_interval *interval;

	if (!reader)
		return false;
	search->observed_until = search->window.from;
	while ((interval = state_reader_next(reader)))
		if (interval->task->thread == thread)
			update_search(search, interval);
	if (search->observed_until == search->window.from)
		search->has_gap = true;
	return state_reader_finish(reader, error);
}

/* Appends the sleeps that delayed the wake-up of the last interval, which is blocked. */
static bool append_waker_chain(struct explanation *explanation, struct trace *trace, GError **error)
{
	GArray *intervals = explanation->intervals;
	const struct explained_interval first =
		g_array_index(intervals, struct explained_interval, intervals->len - 1);

	for (size_t length = 0; length < MAX_CHAIN_LENGTH; length++) {
		struct explained_interval *last =
			&g_array_index(intervals, struct explained_interval, intervals->len - 1);
		const struct waker waker = last->interval.waker;
		struct sleep_search search = {
			.window = { .from = first.interval.from, .to = last->interval.to },
		};

		if (waker_is_interrupt(&waker))
			return true;
		if (!waker.task)
			break;
		if (!find_last_sleep(trace, waker.task->thread, &search, error))
			return false;
		if (search.has_gap)
			break;
		if (!search.sleep.task) {
			last->waker_was_active = true;
			return true;
		}

		struct explained_interval next = copy_interval(&search.sleep);

		next.rank = first.rank;
		g_array_append_val(intervals, next);
	}
	explanation->has_incomplete_chain = true;
	return true;
}

static int compare_intervals(const void *left, const void *right)
{
	const struct explained_interval *a = left, *b = right;

	return (a->dur < b->dur) - (a->dur > b->dur);
}

/* Returns the ranked intervals, longest first, without the states that total under `min_dur`. */
static GArray *merge_rankings(struct state_rankings *rankings, const struct state_total *totals,
			      double min_dur)
{
	GArray *merged = g_array_new(false, false, sizeof(struct explained_interval));

	for (size_t state = 0; state < SCHED_STATE_COUNT; state++) {
		g_autoptr(GPtrArray) items = top_n_extract_sorted(&rankings->by_state[state]);

		if ((double)totals[state].dur < min_dur)
			continue;
		for (size_t i = 0; i < items->len; i++)
			g_array_append_vals(merged, items->pdata[i], 1);
	}
	g_array_sort(merged, compare_intervals);
	return merged;
}

static void clear_interval(void *data)
{
	struct explained_interval *item = data;

	g_clear_pointer(&item->overlaps, g_array_unref);
}

bool explanation_init(struct explanation *explanation, struct trace *trace,
		      const struct explain_request *request, GError **error)
{
	CLEANUP(state_rankings_deinit) struct state_rankings rankings = { 0 };

	explanation->strings = g_string_chunk_new(256);
	explanation->intervals = g_array_new(false, false, sizeof(struct explained_interval));
	g_array_set_clear_func(explanation->intervals, clear_interval);
	for (size_t i = 0; i < SCHED_STATE_COUNT; i++)
		rankings.by_state[i] = (struct top_n){
			.limit = request->intervals_per_state,
			.item_size = sizeof(struct explained_interval),
		};
	if (!read_states(explanation, trace, request->filter, &rankings, error))
		return false;

	g_autoptr(GArray) longest =
		merge_rankings(&rankings, explanation->states,
			       (double)explanation->all_states.dur * request->min_percent / 100);

	for (uint32_t i = 0; i < longest->len; i++) {
		struct explained_interval item =
			g_array_index(longest, struct explained_interval, i);

		item.rank = i + 1;
		g_array_append_val(explanation->intervals, item);
		if (!sched_state_is_blocked(item.interval.state))
			continue;
		if (!append_waker_chain(explanation, trace, error))
			return false;
	}
	return explanation_find_overlaps(explanation, trace, error);
}

void explanation_deinit(struct explanation *explanation)
{
	g_clear_pointer(&explanation->intervals, g_array_unref);
	g_clear_pointer(&explanation->strings, g_string_chunk_free);
}
