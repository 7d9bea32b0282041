/*
 * A page is a timestamp, a `commit` word with the length and the loss flags, then events. An event
 * starts with a 5-bit type or length and a 27-bit time delta; see kernel/trace/ring_buffer.c.
 * libtraceevent's kbuffer is not used: it trusts those lengths, and validating them is the whole
 * parser.
 */
#include "formats/ftrace/ring_buffer.h"

#include "formats/format_limits.h"

#define COMMIT_LENGTH ((1U << 27) - 1)
#define COMMIT_LOST (1U << 31)
#define COMMIT_LOST_STORED (1U << 30)
#define DELTA_BITS 27
#define ABSOLUTE_BITS 59
#define CHUNK_COUNT_SIZE 4
#define UNCOMPRESSED_READ_SIZE (64 << 10)

enum entry_type {
	ENTRY_LONG = 0,
	ENTRY_PADDING = 29,
	ENTRY_TIME_EXTEND = 30,
	ENTRY_TIME_STAMP = 31,
};

void ring_buffer_init(struct ring_buffer *ring, struct dat_file *container,
		      const struct cpu_data *data, size_t *memory)
{
	const struct cursor empty = cursor_from_buffer(NULL, 0, container->recording->big_endian);

	*ring = (struct ring_buffer){
		.container = container, .data = *data, .pages = empty, .events = empty
	};
	ring->memory = memory;
}

void ring_buffer_deinit(struct ring_buffer *ring)
{
	g_clear_pointer(&ring->chunk, g_free);
	*ring->memory -= ring->chunk_capacity;
	ring->chunk_capacity = 0;
}

static bool reserve_chunk(struct ring_buffer *ring, size_t size, GError **error)
{
	if (size <= ring->chunk_capacity)
		return true;
	ring_buffer_deinit(ring);
	if (*ring->memory + size > MAX_CHUNK_MEMORY)
		return fail(error, "one chunk of each CPU takes more than the limit of %d MiB",
			    MAX_CHUNK_MEMORY >> 20);
	ring->chunk = g_malloc(size);
	ring->chunk_capacity = size;
	*ring->memory += size;
	return true;
}

static bool report_unreadable_tail(struct ring_buffer *ring, const char *reason)
{
	recording_report_corruption(ring->container->recording, ring->data.offset,
				    "the events of CPU %u %s; its later ones are lost",
				    ring->data.cpu, reason);
	return false;
}

static bool read_uncompressed_pages(struct ring_buffer *ring, GError **error)
{
	struct recording *recording = ring->container->recording;
	struct cpu_data *data = &ring->data;
	const size_t size =
		MIN(data->size, MAX(1, UNCOMPRESSED_READ_SIZE / data->page_size) * data->page_size);

	if (!size)
		return false;
	if (data->offset >= recording->size)
		return report_unreadable_tail(ring, "are truncated");
	if (!reserve_chunk(ring, size, error))
		return false;

	const ssize_t read_size = recording_read_at(recording, ring->chunk, size, data->offset);

	if (read_size <= 0)
		return report_unreadable_tail(ring, "are truncated");
	ring->pages = cursor_from_buffer(ring->chunk, read_size, recording->big_endian);
	data->offset += read_size;
	data->size -= read_size;
	recording->bytes_read += read_size;
	return true;
}

/* Reports corruption, and marks an unknown number of events as lost before the next one. */
static void report_gap(struct ring_buffer *ring, uint64_t offset, const char *subject)
{
	recording_report_corruption(ring->container->recording, offset,
				    "%s of CPU %u is unreadable", subject, ring->data.cpu);
	ring->lost_before = true;
	ring->lost = 0;
}

/*
 * Skips the chunk count, which the size makes redundant. Before trace-cmd 3.2, the size excluded
 * it.
 */
static void start_chunks(struct ring_buffer *ring)
{
	ring->started = true;
	ring->chunks_end = ring->data.offset + MIN(ring->data.size, (uint64_t)INT64_MAX);
	ring->data.offset += CHUNK_COUNT_SIZE;
	ring->chunk_offset = ring->data.offset;
}

static bool read_compressed_chunk(struct ring_buffer *ring, GError **error)
{
	struct dat_file *container = ring->container;
	const struct block_decompressor *decompressor = &container->decompressor;
	struct compressed_block block;

	if (!ring->started)
		start_chunks(ring);
	if (ring->data.offset >= ring->chunks_end)
		return false;
	if (!block_decompressor_find_chunk(decompressor, ring->data.offset,
					   ring->chunks_end + CHUNK_COUNT_SIZE, &block))
		return report_unreadable_tail(ring, ring->chunks_end >= decompressor->file_size
							    ? "are truncated"
							    : "are unreadable");
	if (block.offset != ring->data.offset + BLOCK_HEADER_SIZE)
		report_gap(ring, ring->chunk_offset, "a compressed chunk");
	ring->chunk_offset = block.offset - BLOCK_HEADER_SIZE;
	ring->data.offset = block.offset + block.compressed_size;
	container->recording->bytes_read += block.compressed_size;
	if (block.uncompressed_size > MAX_CHUNK_SIZE) {
		report_gap(ring, ring->chunk_offset, "a chunk over the size limit");
		return true;
	}
	if (!reserve_chunk(ring, block.uncompressed_size, error))
		return false;
	if (block_decompressor_read_block(&container->decompressor, &block, ring->chunk))
		ring->pages = cursor_from_buffer(ring->chunk, block.uncompressed_size,
						 ring->pages.big_endian);
	else
		report_gap(ring, ring->chunk_offset, "a compressed chunk");
	return true;
}

/* Reads one entry and advances `*clock`. The result has data only if the entry is an event. */
static inline struct bytes read_entry(struct cursor *events, uint64_t *clock)
{
	const uint32_t word = cursor_read_u32(events);
	const uint32_t type = events->big_endian ? word >> DELTA_BITS : word & 31;
	const uint64_t delta = events->big_endian ? word & ((1U << DELTA_BITS) - 1) : word >> 5;

	if (type != ENTRY_TIME_STAMP)
		*clock += delta;
	if (type > ENTRY_LONG && type < ENTRY_PADDING)
		return cursor_read_bytes(events, 4 * (uint64_t)type);
	if (type == ENTRY_PADDING && !delta) {
		events->position = events->end;
		return (struct bytes){ 0 };
	}

	const uint64_t extra = cursor_read_u32(events);

	if (type == ENTRY_TIME_EXTEND) {
		*clock += extra << DELTA_BITS;
	} else if (type == ENTRY_TIME_STAMP) {
		*clock = *clock >> ABSOLUTE_BITS << ABSOLUTE_BITS | extra << DELTA_BITS | delta;
	} else {
		/* The length includes its own 4 bytes. */
		const struct bytes body =
			cursor_read_bytes(events, extra < 4 ? UINT64_MAX : (extra - 1) & ~3ULL);

		if (type == ENTRY_LONG)
			return body;
	}
	return (struct bytes){ 0 };
}

/* Pages have no checksum: the only check is that the entries end exactly at the commit length. */
static bool is_intact(struct cursor events)
{
	uint64_t clock = 0;

	while (cursor_get_remaining(&events))
		read_entry(&events, &clock);
	return !events.overrun;
}

/* Reads the header of `page`, and returns a cursor over its events. */
static struct cursor split_page(const struct recording *recording, struct cursor *page,
				uint64_t *clock, uint64_t *commit)
{
	struct cursor header = cursor_split(
		page, CLAMP(recording->page_header_size, 8U + recording->long_size, 32));

	*clock = cursor_read_u64(&header);
	*commit = cursor_read_uint(&header, recording->long_size);
	return cursor_split(page, *commit & COMMIT_LENGTH);
}

uint64_t ring_buffer_count_events(const struct recording *recording, struct cursor page)
{
	uint64_t clock, commit, count = 0;
	struct cursor events = split_page(recording, &page, &clock, &commit);

	while (cursor_get_remaining(&events))
		count += read_entry(&events, &clock).size > 0;
	return events.overrun ? 0 : count;
}

static void open_page(struct ring_buffer *ring)
{
	const struct recording *recording = ring->container->recording;
	const size_t page_offset = ring->data.compressed ? 0 : ring->pages.position - ring->chunk;
	struct cursor page = cursor_split(
		&ring->pages, MIN(ring->data.page_size, cursor_get_remaining(&ring->pages)));
	uint64_t clock, commit;
	const struct cursor events = split_page(recording, &page, &clock, &commit);

	/* The kernel timestamps even an empty page, so a zeroed header was never written. */
	if (!is_intact(events) || (!clock && !commit)) {
		report_gap(ring, ring->chunk_offset + page_offset, "a page");
		return;
	}
	ring->clock = clock;
	ring->events = events;
	if (commit & COMMIT_LOST) {
		const uint64_t count = commit & COMMIT_LOST_STORED
					       ? cursor_read_uint(&page, recording->long_size)
					       : 0;

		ring->lost = ring->lost_before && (!ring->lost || !count) ? 0 : ring->lost + count;
		ring->lost_before = true;
	}
}

bool ring_buffer_read_event(struct ring_buffer *ring, GError **error)
{
	ring->lost_before = false;
	ring->lost = 0;
	for (;;) {
		while (cursor_get_remaining(&ring->events)) {
			ring->raw = read_entry(&ring->events, &ring->clock);
			if (!ring->raw.size)
				continue;
			ring->ts = ring->data.has_tod_clock ? clock_tod_to_ns(ring->clock)
							    : ring->clock;
			ring->ts = clock_convert(&ring->container->clock, ring->data.cpu, ring->ts);
			return true;
		}
		if (cursor_get_remaining(&ring->pages)) {
			open_page(ring);
			continue;
		}
		ring->chunk_offset = ring->data.offset;
		if (!(ring->data.compressed ? read_compressed_chunk(ring, error)
					    : read_uncompressed_pages(ring, error)))
			return false;
	}
}
