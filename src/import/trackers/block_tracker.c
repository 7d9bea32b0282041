/*
 * Block requests, from their first issue to their last completion. This file follows each request
 * by its address through the queue, requeues and partial completions, and gives the pairer the id
 * of its first issue as the key.
 */
#include "base/cleanup.h"
#include "import/trackers/block_coverage.h"
#include "import/trackers/span_kinds.h"
#include "import/trackers/span_tracker.h"
#include "store/read/loss_windows.h"

/* Bounds memory if inserted requests are never issued, as under a kernel filter. */
#define MAX_QUEUED_REQUESTS 65536

/* Indexes of span_event.key and span_event.values. */
enum request_key {
	KEY_REQUEST_ID,
	KEY_DEV
};
enum request_value {
	VALUE_RESULT,
	VALUE_SECTOR,
	VALUE_BYTES,
	VALUE_RWBS
};

struct block_tracker {
	struct interval_writer *writer;
	struct bulk_table *span_table;
	struct bulk_table *request_table;
	struct block_types types;
	struct block_coverage coverage;
	struct loss_windows losses;
	struct pairer *pairer;
	GTree *queued, *in_flight, *requeued; /* request sets */
};

static void block_tracker_deinit(struct block_tracker *tracker)
{
	pairer_destroy(tracker->pairer);
	loss_windows_deinit(&tracker->losses);
	block_coverage_deinit(&tracker->coverage);
	block_types_deinit(&tracker->types);
	g_tree_unref(tracker->queued);
	g_tree_unref(tracker->in_flight);
	g_tree_unref(tracker->requeued);
}

static void store_request(void *state, const struct span *paired)
{
	const struct block_tracker *tracker = state;
	const struct span_event *event = span_get_first_event(paired);
	struct span span = *paired;

	if (!span.begin && !tracker->coverage.has_all_threads)
		return;
	if (!span.end && !tracker->coverage.has_all_threads)
		span.dur = 0;
	span_tracker_add_row(tracker->writer, tracker->span_table, "block", &span);

	const struct row row =
		bulk_add_row(tracker->writer->bulk, tracker->request_table, event->id);

	row_set(row, COL_REQUEST_DEV, event->key[KEY_DEV]);
	row_set_unless(row, COL_REQUEST_SECTOR, event->values[VALUE_SECTOR], (int64_t)NO_SECTOR);
	row_set(row, COL_REQUEST_BYTES, event->values[VALUE_BYTES]);
	row_set_unless(row, COL_REQUEST_RWBS, event->values[VALUE_RWBS], 0);
	/* Without an observed part, events of this request may be missing. */
	if (span.begin && (span.end || span.dur))
		row_set_unless(row, COL_REQUEST_QUEUE_DUR, event->values[VALUE_RESULT],
			       SPAN_NO_VALUE);
}

/* `result` is the queue duration for an issue, and the error for a completion. */
static struct span_event make_span_event(const struct block_tracker *tracker,
					 const struct scan_row *row,
					 const struct block_event *block, int64_t request_id,
					 int64_t result)
{
	struct span_event event = span_event_from_row(row);

	event.stack_id = block->stack_id;
	event.name = block_operation_get_name(block->request.operation);
	event.key[KEY_REQUEST_ID] = request_id;
	event.key[KEY_DEV] = block->request.dev;
	event.values[VALUE_RESULT] = result;
	event.values[VALUE_SECTOR] = (int64_t)block->request.sector;
	event.values[VALUE_BYTES] = block->byte_count;
	event.values[VALUE_RWBS] = interval_writer_intern_name(tracker->writer, block->rwbs);
	return event;
}

/* As `remove`, but discards the requests that a loss separates from `address`. */
static bool remove_request(const struct block_tracker *tracker, request_set_remover *remove,
			   GTree *set, const struct request *address, struct request *request)
{
	while (remove(set, address, request)) {
		if (loss_windows_find(&tracker->losses, UNKNOWN_ID, request->ts).to >= address->ts)
			return true;
	}
	return false;
}

static void process_insert(const struct block_tracker *tracker, const struct request *inserted)
{
	struct request stale;

	if (g_tree_nnodes(tracker->queued) == MAX_QUEUED_REQUESTS)
		request_set_clear(tracker->queued);
	if (!tracker->coverage.has_all_threads)
		request_set_remove_at(tracker->queued, inserted, &stale);
	request_set_add(tracker->queued, inserted);
}

/* Removes the queued requests that were merged into `issued`, and returns the longest wait. */
static int64_t dequeue_request(const struct block_tracker *tracker, const struct request *issued)
{
	struct request remainder = *issued, queued;
	int64_t longest = SPAN_NO_VALUE, wait;

	while (remove_request(tracker, request_set_remove_within, tracker->queued, &remainder,
			      &queued)) {
		if (!__builtin_sub_overflow(issued->ts, queued.ts, &wait) && wait >= 0)
			longest = MAX(longest, wait);
		if (!request_advance(&remainder, queued.sector + queued.sector_count))
			break;
	}
	return longest;
}

/* Finds the request that `issued` issues again. */
static bool remove_requeued(const struct block_tracker *tracker, const struct request *issued,
			    struct request *request)
{
	if (remove_request(tracker, request_set_remove_within, tracker->requeued, issued, request))
		return true;
	if (!remove_request(tracker, request_set_remove_at, tracker->in_flight, issued, request))
		return false;
	if (request->sector_count == issued->sector_count &&
	    block_coverage_is_requeued(&tracker->coverage, *request))
		return true;
	request_set_add(tracker->in_flight, request);
	return false;
}

static void process_issue(const struct block_tracker *tracker, const struct scan_row *row,
			  const struct block_event *block)
{
	const int64_t queue_dur = dequeue_request(tracker, &block->request);
	struct request issued = block->request, previous;

	if (remove_requeued(tracker, &issued, &previous)) {
		previous.sector = issued.sector;
		previous.sector_count = issued.sector_count;
		request_set_add(tracker->in_flight, &previous);
		return;
	}
	/* Reusing the key truncates the previous request, whose completion was not recorded. */
	if (tracker->coverage.lacks_completions &&
	    request_set_remove_at(tracker->in_flight, &issued, &previous))
		issued.id = previous.id;
	request_set_add(tracker->in_flight, &issued);

	const struct span_event event = make_span_event(tracker, row, block, issued.id, queue_dur);

	pairer_begin(tracker->pairer, &event);
}

static void process_requeue(const struct block_tracker *tracker, const struct request *address)
{
	struct request request;

	if (remove_request(tracker, request_set_remove_at, tracker->in_flight, address, &request))
		request_set_add(tracker->requeued, &request);
}

static bool remove_completed(const struct block_tracker *tracker, const struct request *completed,
			     struct request *request)
{
	if (remove_request(tracker, request_set_remove_at, tracker->in_flight, completed, request))
		return true;
	/* The kernel can fail a requeued request without another issue. */
	if (remove_request(tracker, request_set_remove_at, tracker->requeued, completed, request))
		return true;
	/* A zone append completes at the sector that was written. Most kernels print it as N. */
	if (completed->operation != BLOCK_ZONE_APPEND && completed->operation != BLOCK_OTHER)
		return false;
	return remove_request(tracker, request_set_remove_below, tracker->in_flight, completed,
			      request);
}

static void process_completion(const struct block_tracker *tracker, const struct scan_row *row,
			       const struct block_event *block)
{
	const struct request *completed = &block->request;
	struct request request;

	if (!remove_completed(tracker, completed, &request)) {
		/* An empty completion ends a flush sequence, and belongs to no issued request. */
		if (!completed->sector_count && completed->operation != BLOCK_FLUSH)
			return;
		request = *completed;
	}
	if (!request.error)
		request.error = completed->error;
	if (request_advance(&request, request.sector + completed->sector_count)) {
		request_set_add(tracker->in_flight, &request);
		return;
	}

	const struct span_event event =
		make_span_event(tracker, row, block, request.id, request.error);

	pairer_end(tracker->pairer, &event);
}

static void process_row(const struct block_tracker *tracker, const struct scan_row *row)
{
	const struct block_event block = block_event_decode(row);

	switch (block.step) {
	case STEP_INSERT:
		process_insert(tracker, &block.request);
		break;
	case STEP_ISSUE:
		process_issue(tracker, row, &block);
		break;
	case STEP_REQUEUE:
		process_requeue(tracker, &block.request);
		break;
	default:
		process_completion(tracker, row, &block);
	}
}

static bool scan_requests(const struct block_tracker *tracker, GError **error)
{
	g_autoptr(Scan) scan = block_scan_create(tracker->writer->trace, tracker->types.all, error);

	if (!scan)
		return false;
	for (const struct scan_row *row; (row = scan_next(scan));) {
		process_row(tracker, row);
		if (!bulk_flush_if_full(tracker->writer->bulk, error))
			return false;
	}
	pairer_finish(tracker->pairer);
	return scan_finish(scan, error);
}

static bool pair_requests(struct block_tracker *tracker, GError **error)
{
	struct interval_writer *writer = tracker->writer;
	const struct pairer_options options = {
		.mode = PAIR_EXCLUSIVE,
		.scope = SCOPE_GLOBAL,
		.begin_types = tracker->types.all,
		.end_types = tracker->types.completions,
		.process_span = store_request,
		.state = tracker,
	};

	tracker->span_table = bulk_add_fixed_table(writer->bulk, &spans_spec);
	tracker->request_table = bulk_add_fixed_table(writer->bulk, &block_requests_spec);
	tracker->pairer = pairer_create(writer->trace, &options, error);
	if (!tracker->pairer)
		return false;
	if (!loss_windows_init(&tracker->losses, writer->trace, tracker->types.all, false, error))
		return false;
	return scan_requests(tracker, error);
}

bool block_tracker_run(struct interval_writer *writer, GError **error)
{
	CLEANUP(block_tracker_deinit)
	struct block_tracker tracker = {
		.writer = writer,
		.queued = request_set_create(),
		.in_flight = request_set_create(),
		.requeued = request_set_create(),
	};

	block_types_init(&tracker.types, writer->trace);
	if (!tracker.types.row_counts[STEP_ISSUE])
		return true;
	if (!block_coverage_init(&tracker.coverage, writer->trace, &tracker.types, error))
		return false;
	return pair_requests(&tracker, error);
}
