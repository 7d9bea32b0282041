#include "store/write/state_writer.h"

#define BLOCK_ROW_COUNT 256

void state_writer_init(struct state_writer *states, struct interval_writer *writer)
{
	*states = (struct state_writer){
		.writer = writer,
		.state_table = bulk_add_fixed_table(writer->bulk, &thread_states_spec),
		.block_table = bulk_add_fixed_table(writer->bulk, &state_blocks_spec),
	};
}

void state_writer_finish_block(struct state_writer *states)
{
	if (!states->block_ids.first)
		return;

	const int64_t id = interval_writer_allocate_id(states->writer, SPACE_STATE_BLOCKS);
	const struct row row = bulk_add_row(states->writer->bulk, states->block_table, id);

	row_set(row, COL_STATE_BLOCK_FIRST, states->block_ids.first);
	row_set(row, COL_STATE_BLOCK_LAST, states->block_ids.last);
	row_set(row, COL_STATE_BLOCK_MIN_TS, states->block_min_ts);
	row_set(row, COL_STATE_BLOCK_MAX_TS, states->block_max_ts);
	states->block_ids = (struct id_range){ 0 };
}

/* A sleep and the wait that follows it share a block, so that a reader gets both or neither. */
static void add_to_block(struct state_writer *states, const struct state_interval *interval,
			 int64_t id)
{
	if (id - states->block_ids.first >= BLOCK_ROW_COUNT && !interval->follows_sleep)
		state_writer_finish_block(states);
	if (!states->block_ids.first) {
		states->block_ids.first = id;
		states->block_min_ts = INT64_MAX;
		states->block_max_ts = INT64_MIN;
	}
	states->block_ids.last = id;
	states->block_min_ts = MIN(states->block_min_ts, interval->from);
	states->block_max_ts = MAX(states->block_max_ts, interval->to);
}

static int64_t get_task_id(const struct trace *trace, const struct stored_task *task)
{
	return task ? trace->ranges[SPACE_TASKS].first + task->index : 0;
}

static int64_t pack_context(const struct trace *trace, const struct state_interval *interval)
{
	return row_context_pack((struct row_context){
		.task_id = (uint32_t)get_task_id(trace, interval->task),
		.cpu = interval->cpu,
		.flags = interval->state | interval->waker.context << WAKER_CONTEXT_SHIFT |
			 (interval->switch_out.is_foreign ? STATE_FLAG_FOREIGN : 0) |
			 (interval->follows_sleep ? STATE_FLAG_AFTER_SLEEP : 0),
		.preempt_count = interval->truncation,
	});
}

void state_writer_add_interval(struct state_writer *states, const struct state_interval *interval)
{
	struct interval_writer *writer = states->writer;
	const struct switch_out *out = &interval->switch_out;
	int64_t dur;

	if (__builtin_sub_overflow(interval->to, interval->from, &dur) || dur < 0)
		return;

	const int64_t switch_state = interval_writer_intern_name(writer, out->state);
	const int64_t id = interval_writer_allocate_id(writer, SPACE_THREAD_STATES);
	const struct row row = bulk_add_row(writer->bulk, states->state_table, id);

	row_set(row, COL_STATE_TS, interval->from);
	row_set(row, COL_STATE_DUR, dur);
	row_set(row, COL_STATE_CTX, pack_context(writer->trace, interval));
	row_set_unless(row, COL_STATE_SWITCH_ID, out->id, 0);
	row_set_unless(row, COL_STATE_STACK, out->stack_id, 0);
	row_set_unless(row, COL_STATE_SWITCH_STATE, switch_state, 0);
	row_set_unless(row, COL_STATE_WAKER, get_task_id(writer->trace, interval->waker.task), 0);
	if (waker_is_interrupt(&interval->waker))
		row_set(row, COL_STATE_WAKER_CPU, interval->waker.cpu);
	if (out->has_priority)
		row_set(row, COL_STATE_PRIORITY, out->priority);
	row_set_text(writer->bulk, row, COL_STATE_FOREIGN_COMM, out->foreign_comm);
	add_to_block(states, interval, id);
}
