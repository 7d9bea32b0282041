#include "analysis/timeline/state_tracks.h"

#include "store/read/state_reader.h"

static const char *const state_names[] = {
	[STATE_RUNNING] = "Running",
	[STATE_RUNNABLE] = "Runnable",
	[STATE_PREEMPTED] = "Runnable",
	[STATE_SLEEPING] = "Sleeping",
	[STATE_UNINTERRUPTIBLE] = "Uninterruptible",
	[STATE_IDLE] = "Sleeping",
	[STATE_STOPPED] = "Sleeping",
};

/* Returns NULL for a complete interval, so that the attribute is omitted. */
static struct value get_truncated_value(const struct state_interval *interval)
{
	return value_integer_or_null(interval->truncation, 1);
}

static bool emit_run(struct track_item item, const struct state_interval *run,
		     struct state_track_selection selection, struct track_sink *sink,
		     GError **error)
{
	static const struct column keys[] = {
		{ "tid" }, { "cpu" }, { "end_state" }, { "truncated" }
	};
	const struct value values[] = {
		value_integer(run->task->thread->tid),
		value_from_id(run->cpu),
		value_text(run->switch_out.state),
		get_truncated_value(run),
	};

	ITEM_DETAILS(item, keys, values);
	if (selection.threads && !sink->put(sink, &item, error))
		return false;
	if (!selection.cpus || run->cpu < 0)
		return true;
	item.track = TRACK_CPU;
	item.category = "sched";
	item.name = run->task->comm ?: "[unknown]";
	return sink->put(sink, &item, error);
}

static bool emit_off_cpu_state(struct track_item item, const struct state_interval *interval,
			       struct track_sink *sink, GError **error)
{
	static const struct column keys[] = { { "state" }, { "truncated" } };
	const struct value values[] = { value_text(interval->switch_out.state),
					get_truncated_value(interval) };

	ITEM_DETAILS(item, keys, values);
	return sink->put(sink, &item, error);
}

static bool emit_part(const struct state_interval *interval, struct time_window part,
		      struct state_track_selection selection, struct track_sink *sink,
		      GError **error)
{
	const struct track_item item = {
		.shape = ITEM_SPAN,
		.track = TRACK_STATES,
		.task = interval->task,
		.cpu = interval->cpu,
		.category = "state",
		.name = state_names[interval->state],
		.ts = part.from,
		.dur = part.to - part.from,
	};

	if (!interval->task->thread->tid || item.dur <= 0)
		return true;
	if (interval->state == STATE_RUNNING)
		return emit_run(item, interval, selection, sink, error);
	return selection.threads ? emit_off_cpu_state(item, interval, sink, error) : true;
}

bool state_tracks_walk(struct trace *trace, const struct filter *filter,
		       struct state_track_selection selection, struct track_sink *sink,
		       GError **error)
{
	const struct time_window window = filter_get_window(filter, trace->first_ts);
	const struct span_set *spans = filter_get_spans(filter, trace);
	g_autoptr(StateReader) reader = state_reader_create(trace, filter, READ_EACH_STATE, error);

	if (!reader)
		return false;
	for (const struct state_interval *interval; (interval = state_reader_next(reader));) {
		const struct time_window range = time_window_intersect(
			window, (struct time_window){ .from = interval->from, .to = interval->to });
		const struct window_slice overlaps =
			span_set_find_overlaps(spans, state_interval_get_owner(interval), range);

		for (size_t i = 0; i < overlaps.count; i++) {
			if (!emit_part(interval, time_window_intersect(overlaps.items[i], range),
				       selection, sink, error))
				return false;
		}
	}
	return state_reader_finish(reader, error);
}
