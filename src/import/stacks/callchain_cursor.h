/* The code locations of the stack that is being resolved, leaf first. */
#pragma once

#include "import/stacks/frame_interner.h"

#define MAX_CALLCHAIN_DEPTH 8192

struct callchain_entry {
	struct interned_location *location;
	uint64_t sp; /* 0 unless the entry is from unwind_stack() */
};

struct callchain_cursor {
	uint32_t count;
	uint32_t user_start; /* index of the first entry from unwind_stack() */
	uint32_t trusted;    /* entries from this index on follow an invalid frame pointer */
	enum stack_ending ending;
	uint64_t failed_read_end; /* as in struct unwind_result */
	struct callchain_entry entries[MAX_CALLCHAIN_DEPTH];
};

static inline void callchain_cursor_append(struct callchain_cursor *cursor,
					   struct interned_location *location, uint64_t sp)
{
	if (cursor->count < MAX_CALLCHAIN_DEPTH)
		cursor->entries[cursor->count++] =
			(struct callchain_entry){ .location = location, .sp = sp };
}

/* Whether an entry with an index in [first, end) is a root frame. */
static inline bool callchain_cursor_has_root(const struct callchain_cursor *cursor, uint32_t first,
					     uint32_t end)
{
	while (first < end && !cursor->entries[end - 1].location->code.is_root)
		end--;
	return first < end;
}
