/*
 * Parsers of the JIT symbol files /tmp/perf-PID.map and jitdump. A parser receives one chunk at a
 * time and returns the number of bytes consumed; the next chunk must start with the remainder.
 */
#pragma once

#include "base/cursor.h"

struct jit_code {
	uint64_t start;
	uint64_t size;
	struct bytes name; /* without a NUL; empty for a JIT_CODE_MOVE */
	uint64_t ts;	   /* jitdump only, like moved_from */
	uint64_t moved_from;
};

/* An entry of a JIT_CODE_DEBUG_INFO: the source line of the code from `offset` on. */
struct jit_line {
	const char *file;
	uint32_t offset; /* from the start of the function */
	uint32_t line;
};

/*
 * Zero-initialize it, and set `found` and `data`. The other callbacks are optional, and describe
 * the next code load. Their pointers are valid only during the call.
 */
struct jit_parser {
	void (*found)(const struct jit_code *code, void *data);
	void (*found_line)(uint64_t code_start, const struct jit_line *line, void *data);
	void (*found_eh_frame)(struct bytes eh_frame, void *data);
	void *data;
	uint32_t machine;	    /* the header's e_machine, which some writers leave 0 */
	uint32_t line_address_bias; /* what the writer adds to the address of each line */
	uint64_t skipped;	    /* number of malformed lines or records */
	bool started;
	bool big_endian;
	bool foreign_clock; /* timestamps are the processor's counter, not CLOCK_MONOTONIC */
	bool broken;	    /* the rest of the file is unreadable */
};

typedef size_t jit_parse_function(struct jit_parser *parser, struct bytes chunk, bool last);

jit_parse_function perf_map_parse;
jit_parse_function jitdump_parse;
