/* Frames and stacks, shared by the import and the queries. */
#pragma once

#include "model/record.h"

enum stack_ending {
	ENDING_UNKNOWN,
	ENDING_COMPLETE,
	ENDING_NO_FRAME_POINTER,
	ENDING_SNAPSHOT_FULL,
	ENDING_SNAPSHOT_SHORT,
	ENDING_MAX_DEPTH,
	ENDING_MISSING_BINARY,
	ENDING_NO_UNWIND_INFO,
	ENDING_COUNT,
};

/* Any of the strings may be NULL. */
struct frame {
	enum context context;
	uint64_t ip; /* the ELF address in a user binary that was found, else the run-time one */
	const char *symbol;
	const char *dso;
	const char *build_id; /* in hex */
	const char *file;
	uint32_t line; /* 0 if unknown */
	bool inlined;
	bool inferred;
};

struct stack {
	const uint32_t *frames; /* frame numbers, leaf first */
	uint32_t depth;
	uint32_t trusted; /* frames from this depth on follow a broken frame pointer */
	enum stack_ending ending;
	uint32_t needed_bytes; /* snapshot size needed to unwind a truncated stack, or 0 */
};

/* The names in the views. CONTEXT_UNKNOWN has NULL. */
const char *context_get_name(enum context context);
const char *stack_ending_get_name(enum stack_ending ending);

/* The inverse functions. NULL or an unknown name gives the UNKNOWN value. */
enum context context_from_name(const char *name);
enum stack_ending stack_ending_from_name(const char *name);

/* The label of a frame without a symbol: "[libc.so.6]" or "[unknown]". The caller frees it. */
char *frame_format_placeholder(const struct frame *frame);
