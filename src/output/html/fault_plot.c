#include "output/html/fault_plot.h"

#include "analysis/faults/fault_reader.h"
#include "base/text.h"
#include "output/html/page.h"
#include "output/svg/plot_frame.h"

static void append_resolution_note(GString *out, const struct grid *grid, uint64_t row_bytes)
{
	g_autoptr(GString) span = g_string_new(NULL);
	g_autofree char *size = g_format_size_full(row_bytes, G_FORMAT_SIZE_IEC_UNITS);

	plot_append_span(span, &grid->axis, grid->axis.step);
	page_append_paragraph(
		out, PARAGRAPH_NOTE,
		"A mark merges the faults of %s in up to %s of memory; a small dot is a less frequent "
		"type in the same cell. Each band is labelled with its lowest address, and "
		"memory without faults is omitted. All processes share the map.",
		span->str, size);
}

void fault_plot_append(GString *out, const struct address_map *map, uint64_t no_address_count,
		       const struct plot_series *series, size_t count)
{
	uint64_t row_bytes;
	g_autoptr(Grid) grid = address_map_build_grid(map, &row_bytes);
	g_autoptr(GString) number = g_string_new(NULL);

	if (grid->cells->len) {
		plot_append_scatter(out, grid, series, count);
		append_resolution_note(out, grid, row_bytes);
	}
	text_append_count(number, no_address_count);
	if (no_address_count)
		page_append_paragraph(out, PARAGRAPH_WARNING,
				      "Faults without an address, which cannot be shown: %s. "
				      "'perf record -d' records addresses.",
				      number->str);
	else if (!grid->cells->len)
		page_append_paragraph(out, PARAGRAPH_NOTE, "There are no faults to show.");
}

enum fault_series {
	SERIES_USER, /* followed by three series in the order of enum fault_access */
	SERIES_KERNEL = ACCESS_EXEC + 1,
	SERIES_MAJOR,
};

static const struct plot_series fault_series[] = {
	[SERIES_USER] = { "user mode", 0 },	[ACCESS_READ] = { "user read", 6 },
	[ACCESS_WRITE] = { "user write", 0 },	[ACCESS_EXEC] = { "user exec", 4 },
	[SERIES_KERNEL] = { "kernel mode", 1 }, [SERIES_MAJOR] = { "major", 2 },
};

static uint16_t get_fault_series(const struct fault *fault)
{
	if (fault->outcome == OUTCOME_MAJOR)
		return SERIES_MAJOR;
	return fault->kernel_mode ? SERIES_KERNEL : fault->access;
}

bool fault_plot_append_section(GString *out, struct trace *trace, const struct filter *filter,
			       GError **error)
{
	if (!trace_get_fault_detail(trace, filter))
		return true;

	g_autoptr(FaultReader) reader = fault_reader_create(trace, filter, error);
	g_autoptr(AddressMap) map = address_map_create(time_axis_from_trace(trace, filter));
	uint64_t no_address_count = 0;

	if (!reader)
		return false;
	for (const struct fault *fault; (fault = fault_reader_next(reader));) {
		if (fault->has_address)
			address_map_add(map, get_elapsed_time(trace->first_ts, fault->ts),
					fault->address, get_fault_series(fault), fault->region);
		no_address_count += !fault->has_address;
	}
	page_begin_section(out, "faults", "Page faults");
	fault_plot_append(out, map, no_address_count, fault_series, G_N_ELEMENTS(fault_series));
	if (fault_reader_get_method(reader)->sampled)
		page_append_paragraph(
			out, PARAGRAPH_WARNING,
			"The faults were sampled, and the map counts only the samples.");
	return fault_reader_finish(reader, error);
}
