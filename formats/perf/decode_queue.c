#include "formats/perf/decode_queue.h"

#include "base/work_queue.h"

#define BATCH_RECORDS 4096
#define BATCH_BYTES (1 << 20)
#define CACHE_LINE 64
#define PREFETCH_BYTES 4096

struct record_batch {
	struct sorted_record records[BATCH_RECORDS];
	size_t count;
	size_t bytes;
	GPtrArray *memory;
};

struct decode_queue {
	decode_function *decode;
	void *state;
	struct work_queue *work_queue;
	struct record_batch *current_batch;
	struct record_batch batches[WORK_QUEUE_SLOTS];
};

/*
 * The bytes were read on another core, so the unwinder would stall on each cache line. They are
 * used once, so a non-temporal prefetch avoids evicting the unwind tables.
 */
static void prefetch_bytes(struct bytes bytes)
{
	for (size_t offset = 0; offset < MIN(bytes.size, PREFETCH_BYTES); offset += CACHE_LINE)
		__builtin_prefetch(bytes.data + offset, 0, 0);
}

static bool decode_batch(void *state, unsigned int slot, G_GNUC_UNUSED unsigned int thread_index,
			 GError **error)
{
	const struct decode_queue *decode_queue = state;
	const struct record_batch *batch = &decode_queue->batches[slot];

	for (size_t i = 0; i < batch->count; i++) {
		if (i + 1 < batch->count)
			prefetch_bytes(batch->records[i + 1].bytes);
		if (!decode_queue->decode(decode_queue->state, &batch->records[i], error))
			return false;
	}
	return true;
}

struct decode_queue *decode_queue_create(decode_function *decode, void *state, bool threaded)
{
	struct decode_queue *decode_queue = g_new0(struct decode_queue, 1);

	decode_queue->decode = decode;
	decode_queue->state = state;
	decode_queue->current_batch = decode_queue->batches;
	for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
		decode_queue->batches[i].memory = g_ptr_array_new_with_free_func(g_free);
	decode_queue->work_queue = work_queue_create(&(struct work_queue_options){
		.thread_name = "decode",
		.run_job = decode_batch,
		.state = decode_queue,
		.slot_count = WORK_QUEUE_SLOTS,
		.worker_count = threaded ? 1 : 0,
	});
	return decode_queue;
}

void decode_queue_destroy(struct decode_queue *decode_queue)
{
	work_queue_destroy(decode_queue->work_queue);
	for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
		g_ptr_array_unref(decode_queue->batches[i].memory);
	g_free(decode_queue);
}

static bool submit_batch(struct decode_queue *decode_queue, GError **error)
{
	const bool ok = work_queue_submit(decode_queue->work_queue, error);

	decode_queue->current_batch =
		&decode_queue->batches[work_queue_get_slot(decode_queue->work_queue)];
	decode_queue->current_batch->count = decode_queue->current_batch->bytes = 0;
	g_ptr_array_set_size(decode_queue->current_batch->memory, 0);
	return ok;
}

bool decode_queue_submit(struct decode_queue *decode_queue, struct sorted_record record,
			 GError **error)
{
	struct record_batch *batch = decode_queue->current_batch;

	batch->records[batch->count++] = record;
	batch->bytes += record.bytes.size;
	if (batch->count < BATCH_RECORDS && batch->bytes < BATCH_BYTES)
		return true;
	return submit_batch(decode_queue, error);
}

void decode_queue_defer_free(struct decode_queue *decode_queue, void *memory)
{
	g_ptr_array_add(decode_queue->current_batch->memory, memory);
}

bool decode_queue_wait(struct decode_queue *decode_queue, GError **error)
{
	if (decode_queue->current_batch->count)
		submit_batch(decode_queue, NULL);
	return work_queue_wait(decode_queue->work_queue, error);
}
