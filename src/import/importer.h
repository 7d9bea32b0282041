/* The state shared by the stages of one recording's import. */
#pragma once

#include "import/stacks/resolver.h"
#include "import/trackers/duplicate_tracker.h"
#include "process/thread_table.h"
#include "store/schema/row_context.h"
#include "store/write/catalog.h"

struct importer {
	struct recording *recording;
	struct trace_writer *writer;
	struct bulk *bulk;
	struct thread_table threads;
	struct ksyms *ksyms;
	struct boots *boots;		 /* NULL unless a buffer is from a previous boot */
	const struct boot_map *boot_map; /* of the current record's buffer, or NULL */
	struct resolver *resolver;
	struct duplicate_detector duplicates;
	bool wants_kernel_names; /* the trace contains a kernel address to symbolize */
};

/* A record with its thread and trace flags. */
struct event_context {
	const struct record *record;
	struct thread *thread;
	uint8_t flags;
	uint8_t preempt_count;
};

/* Adds a row to stats->table, and sets its common columns. */
static inline struct row importer_add_row(struct importer *importer, struct event_type_stats *stats,
					  const struct event_context *event_context)
{
	const struct record *record = event_context->record;
	struct trace_writer *writer = importer->writer;
	const struct row row = trace_writer_add_row(writer, stats->table);
	const struct row_context context = { (uint32_t)trace_writer_get_id(
						     writer, SPACE_TASKS,
						     event_context->thread->task->number),
					     record->cpu, (uint8_t)record->buffer,
					     event_context->flags, event_context->preempt_count };

	if (record->type == RECORD_EVENT ? !record->event.sample || !record->event.sample->untimed
					 : record->ts != 0) {
		row_set(row, AT_TS, (int64_t)record->ts);
		trace_writer_record_time(writer, (int64_t)record->ts);
	}
	row_set_unless(row, AT_TID, record->tid, UNKNOWN_ID);
	row_set(row, AT_CTX, row_context_pack(context));
	stats->rows++;
	return row;
}

/* Whether another ftrace instance or perf event may record the same occurrence. */
static inline bool importer_may_repeat(const struct importer *importer, const struct record *record)
{
	return record->event.type->repeated || importer->recording->buffers->len > 1;
}

/*
 * Passes an event to the duplicate detector, with its row unless `row.values` is NULL. Returns the
 * first record of the occurrence if this one is a duplicate, and then marks `row`.
 */
const struct event_copy *importer_match_copy(struct importer *importer,
					     struct event_type_stats *stats,
					     const struct event_context *event_context,
					     struct row row, uint64_t payload_hash);

/* Returns the frame id for `ip`. */
static inline int64_t importer_get_frame_id(struct importer *importer, int32_t pid,
					    enum context context, uint64_t ip)
{
	importer->wants_kernel_names |= context == CONTEXT_KERNEL;
	return trace_writer_get_id(importer->writer, SPACE_FRAMES,
				   resolver_resolve_frame(importer->resolver, pid, context, ip));
}

/* Returns a key that is unique for each pair of buffer and CPU. */
static inline uint64_t record_get_cpu_buffer_id(const struct record *record)
{
	return (uint64_t)record->buffer << 32 |
	       (uint32_t)(record->cpu == UNKNOWN_ID ? UNKNOWN_ID + (int32_t)record->ring_index
						    : record->cpu);
}
