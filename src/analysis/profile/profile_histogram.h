/* Sums the weights of a profile by stack, frame, task group, CPU and interrupt context. */
#pragma once

#include "analysis/profile/profile_types.h"
#include "base/dense_array.h"
#include "base/digest_table.h"
#include "store/read/scan.h"

/* Where an event stores its code location, which determines the meaning of histogram_key.frame. */
enum leaf_source {
	LEAF_SAMPLED_FRAME,
	LEAF_FAULT_FRAME,
	LEAF_FUNCTION_NAME, /* the id of a function name, not of a frame */
};

struct histogram_key {
	uint32_t stack; /* stack id; for calls, the 1-based index of a struct call_path */
	uint32_t frame;
	uint32_t task;	 /* index of the first task of the task's group */
	int16_t cpu;	 /* -1 if unknown */
	uint8_t irq : 6; /* enum irq_level according to the row's flags */
	uint8_t leaf_source : 2;
	uint8_t padding; /* always 0, since keys are hashed and compared as bytes */
};

struct histogram_entry {
	struct histogram_key key;
	uint64_t weight;
	uint64_t samples;
};

/* A function together with its chain of callers. */
struct call_path {
	uint32_t parent; /* 1-based index of the caller's path, or 0 */
	uint32_t frame;
	uint32_t depth;
	bool truncated; /* the caller of the outermost call was not recorded */
};

struct profile_histogram {
	GArray *entries;
	struct histogram_entry pending[256];
	size_t pending_count;
	bool is_fault_profile;
	int64_t first_stack;
	/* 1-based index of a stack's first entry; most stacks have only one */
	struct dense_array entry_by_stack;
	struct digest_table index; /* finds the remaining entries */
	uint32_t *group_of_task;
	GStringChunk *comms;
	GArray *paths;
	GArray *path_frames;		    /* frames of the current item */
	struct dense_array irq_by_function; /* cache for irq_level_from_stack() */
};

struct profile_histogram *profile_histogram_create(void);
void profile_histogram_destroy(struct profile_histogram *histogram);

/* These return the key of a row or task, with only the fields that profile->split selects. */
struct histogram_key histogram_key_from_row(const struct profile *profile,
					    const struct scan_row *row);
struct histogram_key histogram_key_from_task(const struct profile *profile,
					     const struct stored_task *task, int32_t cpu);

void profile_histogram_add(struct profile_histogram *histogram, struct histogram_key key,
			   uint64_t weight);

/* Call after the last addition: sorts the entries by stack and sets the totals of `profile`. */
void profile_histogram_finalize(struct profile *profile);

static inline struct histogram_entry *
profile_histogram_get_entry(const struct profile_histogram *histogram, size_t index)
{
	return &g_array_index(histogram->entries, struct histogram_entry, index);
}
