/* Writes the rows of _thread_states, in any order of time, and their time index. */
#pragma once

#include "store/schema/state_interval.h"
#include "store/write/interval_writer.h"

struct state_writer {
	struct interval_writer *writer;
	struct bulk_table *state_table;
	struct bulk_table *block_table;
	/* The rows that no block covers yet. */
	struct id_range block_ids;
	int64_t block_min_ts;
	int64_t block_max_ts;
};

void state_writer_init(struct state_writer *states, struct interval_writer *writer);

/* Ignores `interval` if its duration is negative or overflows. */
void state_writer_add_interval(struct state_writer *states, const struct state_interval *interval);

/* Indexes the rows added since the last block. Call it after the last row. */
void state_writer_finish_block(struct state_writer *states);
