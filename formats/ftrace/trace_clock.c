#include "formats/ftrace/trace_clock.h"

#include "formats/format_limits.h"

struct time_correction {
	int64_t time;
	int64_t offset;
	uint64_t scaling;
	uint64_t fraction;
};

void clock_options_deinit(struct clock_options *options)
{
	g_clear_pointer(&options->shifts, g_ptr_array_unref);
}

static int compare_times(const void *a, const void *b)
{
	const struct time_correction *left = a, *right = b;

	return (left->time > right->time) - (left->time < right->time);
}

static GArray *read_corrections(struct cursor *data)
{
	const uint64_t count = cursor_read_u32(data);
	struct cursor times = cursor_split(data, 8 * count),
		      offsets = cursor_split(data, 8 * count);
	struct cursor scalings = cursor_split(data, 8 * count);
	GArray *corrections = g_array_new(FALSE, FALSE, sizeof(struct time_correction));

	for (uint64_t i = 0; i < count && !data->overrun; i++) {
		const struct time_correction time_correction = {
			.time = (int64_t)cursor_read_u64(&times),
			.offset = (int64_t)cursor_read_u64(&offsets),
			.scaling = cursor_read_u64(&scalings),
		};

		g_array_append_val(corrections, time_correction);
	}
	return corrections;
}

bool clock_read_time_shift(struct clock_options *options, struct cursor data)
{
	g_autoptr(GPtrArray) shifts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	cursor_skip(&data, 8); /* the peer's trace id */
	options->interpolate = cursor_read_u32(&data) & 1;

	const uint32_t cpus = cursor_read_u32(&data);

	for (uint32_t cpu = 0; cpu < MIN(cpus, MAX_CPUS) && !data.overrun; cpu++)
		g_ptr_array_add(shifts, read_corrections(&data));
	if (data.overrun || cpus > MAX_CPUS)
		return false;
	/* Newer writers add the fraction bits of each scaling; otherwise these read as 0. */
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		GArray *corrections = shifts->pdata[cpu];

		for (size_t i = 0; i < corrections->len; i++)
			g_array_index(corrections, struct time_correction, i).fraction =
				cursor_read_u64(&data);
		g_array_sort(corrections, compare_times);
	}
	clock_options_deinit(options);
	options->shifts = g_steal_pointer(&shifts);
	return true;
}

bool clock_read_tsc2nsec(struct clock_options *options, struct cursor data)
{
	const uint32_t multiplier = cursor_read_u32(&data), shift = cursor_read_u32(&data);

	if (data.overrun || shift > 32)
		return false;
	options->tsc_multiplier = multiplier;
	options->tsc_shift = shift;
	return true;
}

/* Interpolates the offset linearly between two corrections. Differences wrap, as in trace-cmd. */
static uint64_t interpolate_offset(const struct time_correction *pair, uint64_t ts)
{
	const int64_t time_delta = (int64_t)((uint64_t)pair[1].time - (uint64_t)pair[0].time);
	const uint64_t offset_delta = (uint64_t)pair[1].offset - (uint64_t)pair[0].offset;

	if (time_delta <= 0)
		return pair[0].offset;
	return (uint64_t)pair[0].offset +
	       (uint64_t)((int64_t)((ts - (uint64_t)pair[0].time) * offset_delta + time_delta / 2) /
			  time_delta);
}

static uint64_t shift_to_host(const struct clock_options *options, const GArray *list, uint64_t ts)
{
	const struct time_correction *corrections =
		(const struct time_correction *)(void *)list->data;

	if (list->len < 2)
		return list->len ? ts + (uint64_t)corrections->offset : ts;

	size_t low = 0, high = list->len - 2;

	while (low < high) {
		const size_t middle = (low + high + 1) / 2;

		if (corrections[middle].time <= (int64_t)ts)
			low = middle;
		else
			high = middle - 1;
	}

	const struct time_correction *pair = &corrections[low];

	return (ts * pair->scaling >> (pair->fraction & 63)) +
	       (options->interpolate ? interpolate_offset(pair, ts) : (uint64_t)pair->offset);
}

uint64_t clock_convert(const struct clock_options *options, uint32_t cpu, uint64_t ts)
{
	if (options->shifts && cpu < options->shifts->len)
		ts = shift_to_host(options, options->shifts->pdata[cpu], ts);
	/* Multiply the 32-bit halves separately, as the product needs 96 bits. */
	if (options->tsc_multiplier)
		ts = ((ts & UINT32_MAX) * options->tsc_multiplier >> options->tsc_shift) +
		     ((ts >> 32) * options->tsc_multiplier << (32 - options->tsc_shift));
	return ts + options->offset;
}

bool clock_counts_ticks(const struct clock_options *options, const char *name)
{
	static const char *const counters[] = { "counter", "uptime", "x86-tsc", "ppc-tb", NULL };

	return name && !options->tsc_multiplier && g_strv_contains(counters, name);
}
