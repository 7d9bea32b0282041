/* Merges the ring buffers of all CPUs and instances of a trace.dat by timestamp. */
#include "formats/ftrace/ftrace_reader.h"

#include "base/cleanup.h"
#include "base/heap.h"
#include "formats/ftrace/dat_versions.h"
#include "formats/ftrace/ring_buffer.h"
#include "formats/tracepoint/tracing_data.h"

#define EVENT_IDS 65536 /* common_type has 16 bits */

struct loss_stats {
	uint64_t counted;
	bool has_uncounted;
};

struct ftrace {
	struct dat_file container;
	struct ring_buffer *rings;
	size_t ring_count;
	size_t ring_memory;
	const struct event_type *event_types[EVENT_IDS];
	struct loss_stats *losses; /* for each ring */
	struct idmap unknown;	   /* event id to count */
};

static bool ftrace_probe(struct bytes start)
{
	return start.size >= TRACING_MAGIC_SIZE &&
	       !memcmp(start.data, TRACING_MAGIC, TRACING_MAGIC_SIZE);
}

static bool read_metadata(struct dat_file *container, GError **error)
{
	struct recording *recording = container->recording;
	g_autoptr(GByteArray) header = dat_file_read_range(container, 0, 1024);
	struct cursor cursor = dat_file_make_cursor(container, header);
	struct tracing_start start;

	if (!tracing_read_start(&cursor, &start))
		return fail(error, "truncated in its header");
	recording->big_endian = cursor.big_endian;
	recording->long_size = start.long_size == 4 ? 4 : 8;
	container->decompressor = (struct block_decompressor){ .recording = recording,
							       .file_size = recording->size,
							       .big_endian = cursor.big_endian };
	if (strcmp(start.version, "6") != 0 && strcmp(start.version, "7") != 0)
		return fail(error, "a trace.dat of version %.8s; tracedb reads 6 and 7",
			    start.version);

	bool ok;

	if (*start.version == '6')
		ok = version6_read(container, start.page_size, error);
	else
		ok = version7_read(container, &cursor, start.page_size, error);
	if (!ok)
		return false;
	recording->ticks = clock_counts_ticks(&container->clock, recording->clock);
	recording->time_offset = (int64_t)container->clock.offset;
	return true;
}

static bool ftrace_open(struct recording *recording, G_GNUC_UNUSED struct bytes start,
			GError **error)
{
	struct ftrace *ftrace = g_new0(struct ftrace, 1);

	recording->reader_state = ftrace;
	dat_file_init(&ftrace->container, recording);
	return read_metadata(&ftrace->container, error);
}

static void ftrace_close(void *state)
{
	struct ftrace *ftrace = state;

	for (size_t i = 0; i < ftrace->ring_count; i++)
		ring_buffer_deinit(&ftrace->rings[i]);
	g_free(ftrace->rings);
	g_free(ftrace->losses);
	idmap_deinit(&ftrace->unknown);
	dat_file_deinit(&ftrace->container);
	g_free(ftrace);
}

/*
 * Each process has a line "PID COUNT NAME" and then COUNT lines "START END PATH", all in hex. File
 * offsets and permissions are absent, so a map's offset is relative to the first map of its file.
 */
static bool deliver_maps(char *text, struct record_sink *sink, GError **error)
{
	struct record record = { .type = RECORD_MAP, .cpu = UNKNOWN_ID };
	const char *image = "";
	uint64_t remaining_maps = 0, image_start = 0;
	char *state = NULL;

	for (char *line = strtok_r(text, "\n", &state); line; line = strtok_r(NULL, "\n", &state)) {
		const uint64_t first = g_ascii_strtoull(line, &line, 16);
		const uint64_t second = g_ascii_strtoull(line, &line, 16);

		if (!remaining_maps) {
			record.pid = record.tid = (int32_t)first;
			remaining_maps = second;
			continue;
		}
		remaining_maps--;
		if (strcmp(g_strchug(line), image) != 0) {
			image = line;
			image_start = first;
		}
		record.map = (struct map_record){
			.context = CONTEXT_USER,
			.start = first,
			.size = second - first,
			.offset = first - image_start,
			.offset_in_image = true,
			.executable = *line == '/',
			.path = line,
		};
		if (second > first && !sink->deliver(sink, &record, error))
			return false;
	}
	return true;
}

/* Leaves event_types[id] NULL if the recording has no format for `id`. */
static bool register_event_type(struct ftrace *ftrace, uint16_t id, GError **error)
{
	struct recording *recording = ftrace->container.recording;
	const struct event_format *format = format_set_find(
		&recording->formats, id, recording->long_size, &recording->diagnostics);

	if (!format) {
		idmap_put(&ftrace->unknown, id, idmap_get(&ftrace->unknown, id) + 1);
		return true;
	}

	struct event_type *type =
		recording_add_event_type(recording, format->system, format->name, error);

	if (!type)
		return false;
	type->format = format;
	ftrace->event_types[id] = type;
	return true;
}

static bool deliver_event(struct ftrace *ftrace, const struct ring_buffer *ring,
			  struct record_sink *sink, GError **error)
{
	const bool big_endian = ring->events.big_endian;
	const uint16_t id = load_uint(ring->raw.data, 2, big_endian);
	struct record record = {
		.ts = ring->ts,
		.cpu = ring->data.unnumbered ? UNKNOWN_ID : (int32_t)ring->data.cpu,
		.ring_index = ring->data.cpu,
		.pid = UNKNOWN_ID,
		.tid = UNKNOWN_ID,
		.buffer = ring->data.buffer,
	};

	if (ring->lost_before) {
		struct loss_stats *stats = &ftrace->losses[ring - ftrace->rings];

		ftrace->container.recording->pending_loss_count--;
		stats->counted += ring->lost;
		stats->has_uncounted |= !ring->lost;
		record.type = RECORD_LOSS;
		record.lost = ring->lost;
		if (!sink->deliver(sink, &record, error))
			return false;
	}
	if (!ftrace->event_types[id] && !register_event_type(ftrace, id, error))
		return false;
	if (!ftrace->event_types[id])
		return true;
	record.type = RECORD_EVENT;
	record.event = (struct event_record){ ftrace->event_types[id], ring->raw };
	record.tid = (int32_t)field_get_integer(record.event.type->format->pid, ring->raw,
						big_endian, UNKNOWN_ID);
	return sink->deliver(sink, &record, error);
}

static void report_unknown_events(struct ftrace *ftrace)
{
	for (unsigned int id = 0; ftrace->unknown.count && id < EVENT_IDS; id++) {
		const uint64_t count = idmap_get(&ftrace->unknown, id);

		if (count)
			diagnostics_add(&ftrace->container.recording->diagnostics,
					DIAGNOSTIC_UNKNOWN_EVENTS, count,
					"event id %u has no format; supply it with --formats", id);
	}
}

/*
 * A full page has no space for the count of preceding lost events; the statistics have the total.
 */
static void report_overwritten_events(const struct ftrace *ftrace)
{
	const struct dat_file *container = &ftrace->container;

	for (size_t i = 0; i < ftrace->ring_count; i++) {
		const struct loss_stats *stats = &ftrace->losses[i];
		const struct cpu_statistics *statistics =
			stats->has_uncounted
				? dat_file_find_statistics(container, &ftrace->rings[i].data)
				: NULL;

		if (statistics && statistics->overwritten > stats->counted)
			diagnostics_add(
				&container->recording->diagnostics, DIAGNOSTIC_LOST_EVENTS,
				statistics->overwritten - stats->counted,
				"events were overwritten in the gaps, by the kernel's statistics");
	}
}

static bool advance_ring(struct ftrace *ftrace, struct ring_buffer *ring, GError **error)
{
	if (!ring_buffer_read_event(ring, error))
		return false;
	ftrace->container.recording->pending_loss_count += ring->lost_before;
	return true;
}

static bool merge_rings(struct ftrace *ftrace, struct record_sink *sink, GError **error)
{
	CLEANUP(heap_deinit) struct heap heap = { 0 };
	GError *cause = NULL;

	for (size_t i = 0; i < ftrace->ring_count && !cause; i++) {
		struct ring_buffer *ring = &ftrace->rings[i];

		if (advance_ring(ftrace, ring, &cause))
			heap_push(&heap, (struct heap_entry){ ring->ts, i, ring });
	}
	while (heap.count && !cause) {
		struct ring_buffer *ring = heap.entries->item;

		if (!deliver_event(ftrace, ring, sink, error))
			return false;
		if (advance_ring(ftrace, ring, &cause))
			heap_rekey_top(&heap, ring->ts);
		else
			heap_pop(&heap);
	}
	if (cause)
		g_propagate_error(error, cause);
	return !cause;
}

static bool ftrace_read(struct recording *recording, struct record_sink *sink, GError **error)
{
	struct ftrace *ftrace = recording->reader_state;
	struct dat_file *container = &ftrace->container;

	if (container->process_maps && !deliver_maps(container->process_maps, sink, error))
		return false;
	ftrace->ring_count = container->cpu_data->len;
	ftrace->rings = g_new(struct ring_buffer, ftrace->ring_count);
	ftrace->losses = g_new0(struct loss_stats, ftrace->ring_count);
	for (size_t i = 0; i < ftrace->ring_count; i++)
		ring_buffer_init(&ftrace->rings[i], container,
				 &g_array_index(container->cpu_data, struct cpu_data, i),
				 &ftrace->ring_memory);
	if (!merge_rings(ftrace, sink, error))
		return false;
	report_unknown_events(ftrace);
	report_overwritten_events(ftrace);
	return true;
}

const struct reader_ops ftrace_reader = {
	.name = "ftrace",
	.features = TRACE_STACK_RECORDS | TRACE_EXACT_PREEMPT_COUNT,
	.idle_comm = "<idle>",
	.hints = {
		.lost_events = "record with a larger -b",
		.stack_command = "trace-cmd record -T",
		.no_stacks = "stacks were not recorded; add -T -O userstacktrace to 'trace-cmd record'",
		.no_maps = "trace.dat has no maps, so user addresses have no names; record with "
		       "'trace-cmd record --proc-map', or let 'tracedb diff' infer them from a perf "
		       "recording",
	},
	.probe = ftrace_probe,
	.open = ftrace_open,
	.read = ftrace_read,
	.close = ftrace_close,
};
