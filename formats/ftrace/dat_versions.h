/* Parsers for the two layouts of a trace.dat. */
#pragma once

#include "formats/ftrace/dat_file.h"

#define LATENCY_MESSAGE                                                                            \
	"a latency-format trace, which holds text and no events; read it with 'trace-cmd report', or record again without a latency tracer"

bool version6_read(struct dat_file *container, uint32_t page_size, GError **error);

/* `header` is positioned at the name of the compression algorithm. */
bool version7_read(struct dat_file *container, struct cursor *header, uint32_t page_size,
		   GError **error);
