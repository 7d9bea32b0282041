/* The map of page faults by address and time, of one trace or of a diff. */
#pragma once

#include "analysis/timeline/address_map.h"
#include "output/svg/plot.h"

/* Appends the map, its resolution, and the number of faults that have no address. */
void fault_plot_append(GString *out, const struct address_map *map, uint64_t no_address_count,
		       const struct plot_series *series, size_t count);

/* Appends a section with the fault map of `trace`, if `filter` selects any fault events. */
bool fault_plot_append_section(GString *out, struct trace *trace, const struct filter *filter,
			       GError **error);
