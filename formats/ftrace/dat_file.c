#include "formats/ftrace/dat_file.h"

#include "formats/format_limits.h"

GByteArray *dat_file_read_range(const struct dat_file *container, uint64_t offset, uint64_t size)
{
	struct recording *recording = container->recording;
	const uint64_t available =
		offset < recording->size ? MIN(size, recording->size - offset) : 0;
	GByteArray *range = g_byte_array_sized_new(available);
	const ssize_t read_size = recording_read_at(recording, range->data, available, offset);

	return g_byte_array_set_size(range, MAX(read_size, 0));
}

struct cursor dat_file_make_cursor(const struct dat_file *container, const GByteArray *range)
{
	return cursor_from_buffer(range->data, range->len, container->recording->big_endian);
}

bool dat_file_add_buffer(struct dat_file *container, const char *name, const char *clock,
			 struct cpu_data *data, GError **error)
{
	struct recording *recording = container->recording;

	if (data->page_size < 64 || data->page_size > MAX_SUBBUFFER_SIZE)
		return fail(error,
			    "a sub-buffer size of %u is outside the limits of 64 bytes and %d MiB",
			    data->page_size, MAX_SUBBUFFER_SIZE >> 20);
	if (*name && recording->buffers->len == MAX_BUFFERS)
		return fail(error, "more than the limit of %d buffers", MAX_BUFFERS);
	data->buffer = *name ? recording->buffers->len : 0;
	if (*name)
		g_ptr_array_add(recording->buffers, g_utf8_make_valid(name, -1));
	data->has_tod_clock = !g_strcmp0(clock && *clock ? clock : recording->clock, "s390-tod");
	if (!clock || !*clock)
		return true;
	if (!container->cpu_data->len || !recording->clock)
		recording_set_text(&recording->clock, bytes_from_string(clock));
	else if (strcmp(clock, recording->clock) != 0)
		diagnostics_add(
			&recording->diagnostics, DIAGNOSTIC_MIXED_CLOCKS, 1,
			"buffer '%s' uses the clock '%s' and another '%s', so their times cannot be compared",
			name, clock, recording->clock);
	return true;
}

bool dat_file_add_cpus(struct dat_file *container, struct cursor *table, uint32_t count,
		       bool numbered, struct cpu_data data, GError **error)
{
	for (uint32_t i = 0; i < count; i++) {
		data.cpu = numbered ? cursor_read_u32(table) : i;
		data.offset = cursor_read_u64(table);
		data.size = cursor_read_u64(table);
		if (count > MAX_CPUS || data.cpu >= MAX_CPUS)
			return fail(error, "more than the limit of %d CPUs", MAX_CPUS);
		if (table->overrun)
			return fail(error, "the CPU table is truncated");
		if (data.size)
			g_array_append_val(container->cpu_data, data);
	}
	return true;
}

void dat_file_init(struct dat_file *container, struct recording *recording)
{
	container->recording = recording;
	container->cpu_data = g_array_new(FALSE, FALSE, sizeof(struct cpu_data));
	container->statistics = g_array_new(FALSE, FALSE, sizeof(struct cpu_statistics));
	container->statistics_names = g_ptr_array_new_with_free_func(g_free);
}

void dat_file_deinit(struct dat_file *container)
{
	block_decompressor_deinit(&container->decompressor);
	clock_options_deinit(&container->clock);
	g_array_unref(container->cpu_data);
	g_array_unref(container->statistics);
	g_ptr_array_unref(container->statistics_names);
	g_free(container->process_maps);
}

const char *dat_file_get_buffer_name(const struct dat_file *container, uint32_t number)
{
	const GPtrArray *names = container->statistics_names;

	if (number > names->len)
		return NULL;
	return number ? names->pdata[number - 1] : "";
}

const struct cpu_statistics *dat_file_find_statistics(const struct dat_file *container,
						      const struct cpu_data *data)
{
	const char *name = container->recording->buffers->pdata[data->buffer];

	for (size_t i = 0; i < container->statistics->len && !data->unnumbered; i++) {
		const struct cpu_statistics *entry =
			&g_array_index(container->statistics, struct cpu_statistics, i);

		if (entry->cpu == data->cpu &&
		    !g_strcmp0(dat_file_get_buffer_name(container, entry->buffer),
			       name ? name : ""))
			return entry;
	}
	return NULL;
}
