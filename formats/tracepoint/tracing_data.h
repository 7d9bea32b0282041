/*
 * The metadata at the start of a version 6 trace.dat, which perf also embeds for its tracepoints.
 * Version 7 stores the same parts in separate sections.
 */
#pragma once

#include "formats/recording.h"

#define TRACING_MAGIC "\027\010Dtracing"
#define TRACING_MAGIC_SIZE 10

enum tracing_part {
	TRACING_HEADERS,
	TRACING_FTRACE_FORMATS,
	TRACING_EVENT_FORMATS,
	TRACING_KALLSYMS,
	TRACING_PRINTK,
	TRACING_CMDLINES,
	TRACING_PART_COUNT,
};

struct tracing_start {
	const char *version;
	uint8_t long_size; /* of the recording tool, not of the kernel */
	uint32_t page_size;
};

/* Reads the magic and the initial fields, and sets the cursor's byte order. */
bool tracing_read_start(struct cursor *cursor, struct tracing_start *start);

/* Advances past `part`. Unless `recording` is NULL, stores the intact contents there. */
void tracing_read_part(struct cursor *cursor, enum tracing_part part, struct recording *recording);
