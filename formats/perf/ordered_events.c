#include "formats/perf/ordered_events.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/heap.h"
#include "formats/recording.h"

#include <errno.h>
#include <linux/perf_event.h>

#define RUN_SIZE (96 << 10)
#define MEMORY_BUDGET (48 << 20)
/* Short rounds are merged up to this size, which is cheap and tolerates later records. */
#define ROUND_SIZE (2 << 20)
#define MAX_LOSS_LAG 1000000

struct sorted_run {
	struct record_location location;
	uint8_t *data; /* NULL while it is only in the file */
	uint32_t size;
	uint32_t position;
};

struct ordered_events {
	struct ordered_events_client client;
	struct heap heap;
	uint64_t sequence;
	size_t memory;
	int spill_fd;
	char *spill_name;
	uint64_t spill_size;
	uint64_t missing_bytes;

	struct sorted_run open; /* the run to which records are appended */
	uint64_t first_ts;
	uint64_t last_ts;
	bool only_loss; /* the open run has only one LOST record */
	uint8_t staging[RUN_SIZE];

	uint64_t max_ts;
	uint64_t flush_ts; /* the greatest timestamp when the last round ended */
	uint64_t round_size;
};

struct ordered_events *ordered_events_create(const struct ordered_events_client *client)
{
	struct ordered_events *order = g_new0(struct ordered_events, 1);

	order->client = *client;
	order->spill_fd = -1;
	order->spill_name = g_strdup_printf("a temporary file in %s", g_get_tmp_dir());
	return order;
}

static void run_destroy(struct ordered_events *order, struct sorted_run *run)
{
	order->memory -= run->data ? run->size : 0;
	decode_queue_defer_free(order->client.decode_queue, run->data);
	g_free(run);
}

void ordered_events_destroy(struct ordered_events *order)
{
	if (!order)
		return;
	for (size_t i = 0; i < order->heap.count; i++)
		run_destroy(order, order->heap.entries[i].item);
	heap_deinit(&order->heap);
	close_descriptor(&order->spill_fd);
	g_free(order->spill_name);
	g_free(order);
}

static bool spill_run(struct ordered_events *order, struct sorted_run *run, GError **error)
{
	if (order->spill_fd < 0)
		order->spill_fd = file_open_temporary(error);
	if (order->spill_fd < 0 ||
	    !file_write_at(order->spill_fd, order->staging, run->size, order->spill_size, error)) {
		g_prefix_error(error, "cannot sort its records in %s: ", g_get_tmp_dir());
		return false;
	}
	run->location = (struct record_location){ .fd = order->spill_fd,
						  .offset = order->spill_size,
						  .file_name = order->spill_name };
	order->spill_size += run->size;
	return true;
}

static bool close_run(struct ordered_events *order, GError **error)
{
	struct sorted_run *run = &order->open;

	if (!run->size)
		return true;
	if (run->location.fd < 0 && order->memory < MEMORY_BUDGET) {
		run->data = g_memdup2(order->staging, run->size);
		order->memory += run->size;
	} else if (run->location.fd < 0 && !spill_run(order, run, error)) {
		return false;
	}
	heap_push(&order->heap, (struct heap_entry){ order->first_ts, order->sequence++,
						     g_memdup2(run, sizeof(*run)) });
	*run = (struct sorted_run){ 0 };
	return true;
}

bool ordered_events_add(struct ordered_events *order, struct bytes record,
			struct record_location location, GError **error)
{
	struct sorted_run *run = &order->open;
	uint64_t ts = order->last_ts;

	order->client.time(order->client.state, record, &ts);

	const bool is_contiguous =
		location.fd == run->location.fd &&
		(location.fd < 0 || location.offset == run->location.offset + run->size);
	const bool is_loss =
		load_uint(record.data, 4, order->client.big_endian) == PERF_RECORD_LOST;

	/* Older kernels give a LOST record a timestamp slightly after that of the next record. */
	if (order->only_loss && run->size && is_contiguous && order->last_ts - ts < MAX_LOSS_LAG)
		order->first_ts = order->last_ts = ts;
	order->only_loss = is_loss;
	if ((!is_contiguous || is_loss || ts < order->last_ts ||
	     run->size + record.size > RUN_SIZE) &&
	    !close_run(order, error))
		return false;
	if (!run->size) {
		run->location = location;
		order->first_ts = ts;
	}
	if (location.fd < 0)
		memcpy(order->staging + run->size, record.data, record.size);
	run->size += record.size;
	order->last_ts = ts;
	order->max_ts = MAX(order->max_ts, ts);
	order->round_size += record.size;
	return true;
}

static bool load_run(struct ordered_events *order, struct sorted_run *run, GError **error)
{
	g_autofree uint8_t *data = g_malloc(run->size);

	const ssize_t read_size =
		file_read_at(run->location.fd, data, run->size, run->location.offset);

	if (read_size < 0)
		return recording_fail_read(run->location.file_name, errno, error);
	order->missing_bytes += run->size - read_size;
	run->data = g_steal_pointer(&data);
	run->size = read_size;
	order->memory += run->size;
	return true;
}

/* Validates the size again, since the file may have changed since the scan. */
static struct bytes peek_record(const struct ordered_events *order, const struct sorted_run *run)
{
	struct cursor rest = cursor_from_buffer(
		run->data + run->position, run->size - run->position, order->client.big_endian);
	struct cursor header = rest;

	cursor_skip(&header, 6);

	const uint16_t size = cursor_read_u16(&header);

	return size < 8 ? (struct bytes){ 0 } : cursor_read_bytes(&rest, size);
}

static uint64_t get_file_offset(const struct ordered_events *order, const struct sorted_run *run)
{
	return run->location.fd >= 0 && run->location.fd != order->spill_fd
		       ? run->location.offset + run->position
		       : NO_OFFSET;
}

static bool flush_until(struct ordered_events *order, uint64_t limit, GError **error)
{
	const struct ordered_events_client *client = &order->client;

	if (!close_run(order, error))
		return false;
	while (order->heap.count && order->heap.entries->key <= limit) {
		struct sorted_run *run = order->heap.entries->item;
		uint64_t ts = order->heap.entries->key;

		if (!run->data && !load_run(order, run, error))
			return false;

		const struct sorted_record record = { peek_record(order, run), ts,
						      get_file_offset(order, run) };

		if (record.bytes.size && !decode_queue_submit(client->decode_queue, record, error))
			return false;
		run->position += record.bytes.size;

		const struct bytes next = peek_record(order, run);

		if (next.size) {
			client->time(client->state, next, &ts);
			heap_rekey_top(&order->heap, ts);
		} else {
			order->missing_bytes += run->size - run->position;
			heap_pop(&order->heap);
			run_destroy(order, run);
		}
	}
	return true;
}

/*
 * A record may arrive one round late, so flush only up to the previous round's maximum timestamp.
 */
bool ordered_events_flush_round(struct ordered_events *order, GError **error)
{
	const uint64_t limit = order->flush_ts;

	if (order->round_size < ROUND_SIZE)
		return true;
	order->round_size = 0;
	order->flush_ts = order->max_ts;
	return flush_until(order, limit, error);
}

bool ordered_events_flush_all(struct ordered_events *order, GError **error)
{
	return flush_until(order, UINT64_MAX, error);
}

uint64_t ordered_events_get_missing_bytes(const struct ordered_events *order)
{
	return order->missing_bytes;
}
