#include "formats/ftrace/cpu_table_recovery.h"

#include "formats/format_limits.h"
#include "formats/ftrace/ring_buffer.h"

/* The readable extent of one CPU's data. */
struct cpu_extent {
	uint64_t end;
	uint64_t events;
	bool complete; /* `events` is the CPU's total */
};

struct table_recovery {
	struct dat_file *container;
	uint32_t buffer;
	size_t next;	   /* index of the first unmatched entry of the statistics */
	bool synchronized; /* the previous extent belonged to the CPU just before `next` */
};

/* Returns the first CPU with events at or after `*index`, or NULL, and advances `*index`. */
static const struct cpu_statistics *find_next_active_cpu(const struct table_recovery *recovery,
							 size_t *index)
{
	const GArray *statistics = recovery->container->statistics;

	while (*index < statistics->len) {
		const struct cpu_statistics *cpu =
			&g_array_index(statistics, struct cpu_statistics, (*index)++);

		if (cpu->buffer == recovery->buffer && cpu->events)
			return cpu;
	}
	return NULL;
}

/* A CPU's data is page-aligned, and never starts with 16 zero bytes. */
static uint64_t skip_padding(const struct dat_file *container, const struct cpu_data *data,
			     uint64_t end)
{
	static const uint8_t zeros[16];
	uint8_t start[sizeof(zeros)];
	uint64_t offset = (data->offset + data->page_size - 1) / data->page_size * data->page_size;

	while (offset < end &&
	       recording_read_at(container->recording, start, sizeof(start), offset) ==
		       sizeof(start) &&
	       !memcmp(start, zeros, sizeof(zeros)))
		offset += data->page_size;
	return offset;
}

static bool count_chunk_events(struct dat_file *container, const struct compressed_block *block,
			       uint32_t page_size, uint64_t *events)
{
	const struct recording *recording = container->recording;
	g_autofree uint8_t *uncompressed = block->uncompressed_size <= MAX_CHUNK_SIZE
						   ? g_malloc(block->uncompressed_size)
						   : NULL;

	if (!uncompressed ||
	    !block_decompressor_read_block(&container->decompressor, block, uncompressed))
		return false;

	struct cursor pages =
		cursor_from_buffer(uncompressed, block->uncompressed_size, recording->big_endian);

	while (cursor_get_remaining(&pages))
		*events += ring_buffer_count_events(
			recording,
			cursor_split(&pages, MIN(page_size, cursor_get_remaining(&pages))));
	return true;
}

static struct cpu_extent scan_chunks(struct dat_file *container, const struct cpu_data *data,
				     uint64_t end)
{
	struct cpu_extent extent = { data->offset + sizeof(uint32_t), .complete = true };
	uint32_t count;

	if (!block_decompressor_read_count(&container->decompressor, data->offset, &count))
		return (struct cpu_extent){ end };
	for (; count; count--) {
		struct compressed_block block;

		if (extent.end >= end ||
		    !block_decompressor_read_header(&container->decompressor, extent.end, &block) ||
		    !block.compressed_size)
			return (struct cpu_extent){ end, extent.events };
		extent.complete &=
			count_chunk_events(container, &block, data->page_size, &extent.events);
		extent.end = block.offset + block.compressed_size;
	}
	return extent;
}

/*
 * Uncompressed pages have no delimiter between CPUs. A CPU's pages end where the event count of its
 * statistics is reached, or else where the timestamp decreases.
 */
static struct cpu_extent scan_pages(const struct table_recovery *recovery,
				    const struct cpu_data *data, uint64_t end)
{
	struct recording *recording = recovery->container->recording;
	size_t index = recovery->next;
	const struct cpu_statistics *expected = find_next_active_cpu(recovery, &index);
	g_autofree uint8_t *page = g_malloc(data->page_size);
	struct cpu_extent extent = { data->offset };
	uint64_t last_ts = 0;

	while (extent.end < end && !extent.complete) {
		const ssize_t read_size =
			recording_read_at(recording, page, data->page_size, extent.end);
		struct cursor cursor =
			cursor_from_buffer(page, MAX(read_size, 0), recording->big_endian);
		const uint64_t count = ring_buffer_count_events(recording, cursor);
		const uint64_t ts = cursor_read_u64(&cursor);

		if (count && ts < last_ts)
			return (struct cpu_extent){ extent.end, extent.events, true };
		extent.end += data->page_size;
		extent.events += count;
		extent.complete = expected && extent.events == expected->events;
		if (!count)
			return extent;
		last_ts = ts;
	}
	extent.complete |= end < recording->size;
	return extent;
}

/*
 * A complete extent matches the CPU with the same event count. A partial one matches only the CPU
 * after the previous match, and only if it does not exceed that CPU's count.
 */
static const struct cpu_statistics *identify_cpu(struct table_recovery *recovery,
						 const struct cpu_extent *extent)
{
	size_t index = recovery->next;
	const struct cpu_statistics *cpu = find_next_active_cpu(recovery, &index);

	while (extent->complete && cpu && cpu->events != extent->events)
		cpu = find_next_active_cpu(recovery, &index);
	if (!extent->complete && cpu && (!recovery->synchronized || extent->events > cpu->events))
		cpu = NULL;
	if (cpu)
		recovery->next = index;
	recovery->synchronized = cpu && extent->complete;
	return cpu;
}

void recover_cpu_table(struct dat_file *container, uint32_t number, struct cpu_data data)
{
	struct table_recovery recovery = { container, number, .synchronized = true };
	const uint64_t end = data.offset + data.size;

	for (uint32_t index = 0; index < MAX_CPUS; index++) {
		data.offset = skip_padding(container, &data, end);
		if (data.offset >= end)
			return;

		const struct cpu_extent extent = data.compressed
							 ? scan_chunks(container, &data, end)
							 : scan_pages(&recovery, &data, end);
		const struct cpu_statistics *cpu = identify_cpu(&recovery, &extent);

		data.size = extent.end - data.offset;
		data.unnumbered = !cpu;
		data.cpu = cpu ? cpu->cpu : index;
		/* A guest's timestamp corrections are per CPU, so they require the CPU number. */
		if (cpu || (extent.events && !container->clock.shifts))
			g_array_append_val(container->cpu_data, data);
		data.offset = extent.end;
	}
}
