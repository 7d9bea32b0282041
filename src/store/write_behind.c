#include "store/write_behind.h"

#include "base/work_queue.h"

#define BATCH_SIZE (1 << 20)
#define BATCHES_PER_SYNC 8

struct write_range {
	int64_t offset;
	int size;
};

struct write_batch {
	GArray *ranges;	  /* of struct write_range */
	GByteArray *data; /* the bytes of all ranges, concatenated */
};

struct write_behind {
	sqlite3_file *file;
	struct write_behind_ops ops;
	struct work_queue *queue;
	struct write_batch batches[WORK_QUEUE_SLOTS];

	/* The worker owns these unless the queue is empty. */
	unsigned int written_count;
	int status; /* of the last write or sync */
};

static bool perform_writes(void *state, unsigned int slot, G_GNUC_UNUSED unsigned int thread_index,
			   GError **error)
{
	struct write_behind *behind = state;
	const struct write_batch *batch = &behind->batches[slot];
	const uint8_t *data = batch->data->data;

	for (size_t i = 0; i < batch->ranges->len && !behind->status; i++) {
		const struct write_range range =
			g_array_index(batch->ranges, struct write_range, i);

		behind->status = behind->ops.write(behind->file, data, range.size, range.offset);
		data += range.size;
	}
	/* Periodic syncs shorten the final one at commit. */
	if (!behind->status && ++behind->written_count % BATCHES_PER_SYNC == 0)
		behind->status = behind->ops.sync(behind->file, SQLITE_SYNC_NORMAL);
	if (behind->status)
		return fail(error, "%s", sqlite3_errstr(behind->status));
	return true;
}

struct write_behind *write_behind_create(sqlite3_file *file, struct write_behind_ops ops)
{
	struct write_behind *behind = g_new(struct write_behind, 1);

	*behind = (struct write_behind){ .file = file, .ops = ops };
	for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++) {
		behind->batches[i].ranges = g_array_new(FALSE, FALSE, sizeof(struct write_range));
		behind->batches[i].data = g_byte_array_new();
	}
	behind->queue = work_queue_create(&(struct work_queue_options){
		.thread_name = "write",
		.run_job = perform_writes,
		.state = behind,
		.slot_count = WORK_QUEUE_SLOTS,
		.worker_count = 1,
	});
	return behind;
}

int write_behind_destroy(struct write_behind *behind)
{
	if (!behind)
		return SQLITE_OK;

	const int status = write_behind_flush(behind);

	work_queue_destroy(behind->queue);
	for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++) {
		g_array_unref(behind->batches[i].ranges);
		g_byte_array_unref(behind->batches[i].data);
	}
	g_free(behind);
	return status;
}

static struct write_batch *get_current_batch(struct write_behind *behind)
{
	return &behind->batches[work_queue_get_slot(behind->queue)];
}

static bool submit_batch(struct write_behind *behind)
{
	const bool succeeded = work_queue_submit(behind->queue, NULL);

	g_array_set_size(get_current_batch(behind)->ranges, 0);
	g_byte_array_set_size(get_current_batch(behind)->data, 0);
	return succeeded;
}

int write_behind_write(struct write_behind *behind, const void *data, int size,
		       sqlite3_int64 offset)
{
	struct write_batch *batch = get_current_batch(behind);
	const struct write_range range = { .offset = offset, .size = size };

	g_array_append_val(batch->ranges, range);
	g_byte_array_append(batch->data, data, size);
	if (batch->data->len < BATCH_SIZE)
		return SQLITE_OK;
	if (!submit_batch(behind))
		return write_behind_flush(behind);
	return SQLITE_OK;
}

/* A failure is reported only once, so that the subsequent rollback can write. */
int write_behind_flush(struct write_behind *behind)
{
	if (!behind)
		return SQLITE_OK;
	if (get_current_batch(behind)->ranges->len)
		submit_batch(behind);
	work_queue_wait(behind->queue, NULL);
	work_queue_clear_error(behind->queue);

	const int status = behind->status;

	behind->status = SQLITE_OK;
	return status;
}

/* A batch keeps its ranges until its slot is reused, so this includes some completed writes. */
int write_behind_flush_range(struct write_behind *behind, int size, sqlite3_int64 offset)
{
	for (size_t slot = 0; behind && slot < WORK_QUEUE_SLOTS; slot++) {
		const GArray *ranges = behind->batches[slot].ranges;

		for (size_t i = 0; i < ranges->len; i++) {
			const struct write_range range =
				g_array_index(ranges, struct write_range, i);

			if (range.offset < offset + size && offset < range.offset + range.size)
				return write_behind_flush(behind);
		}
	}
	return SQLITE_OK;
}
