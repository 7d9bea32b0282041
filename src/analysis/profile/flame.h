/* The frames of a flame graph of one profile, or of a differential graph of two. */
#pragma once

#include "analysis/profile/call_tree.h"

#define FLAME_MAX_DEPTH 1000

enum flame_kind {
	FLAME_GROUP, /* a label, such as "all" or a comm */
	FLAME_USER,
	FLAME_KERNEL,
	FLAME_GUEST, /* guest or hypervisor */
	FLAME_UNKNOWN,
	FLAME_TRUNCATED, /* the root of truncated stacks */
	/* the callees of a frame that are below min_percent or beyond FLAME_MAX_DEPTH */
	FLAME_MERGED,
	FLAME_KINDS,
};

enum flame_inference {
	INFERRED_NEVER,
	INFERRED_PARTLY,
	INFERRED_ALWAYS,
};

struct flame_frame {
	const struct display_frame *shown; /* NULL for FLAME_MERGED */
	uint64_t totals[2];		   /* by side */
	uint64_t samples;		   /* of all sides; 0 for FLAME_MERGED */
	uint32_t depth;
	enum flame_kind kind;
	enum flame_inference inference;
};

struct flame {
	size_t sides;
	const struct profile *profiles[2];

	double min_percent; /* frames below this percentage cannot be selected */

	/* Set by flame_select(). */
	GArray *frames;		   /* of struct flame_frame: parents first, and siblings by name */
	bool too_narrow, too_deep; /* why some frames were merged */

	/* Private. */
	GArray *trees[2];
};

/* `second` may be NULL. The profiles must outlive the result. */
struct flame *flame_create(struct profile *first, struct profile *second, GError **error);
void flame_destroy(struct flame *flame);

typedef struct flame Flame;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flame, flame_destroy)

/*
 * Fills flame->frames with the frames that reach `min_percent` on either side, and merges the rest.
 * Returns false as soon as there are more than `limit` frames.
 */
bool flame_select(struct flame *flame, double min_percent, size_t limit);

static inline const struct flame_frame *flame_get_frame(const struct flame *flame, size_t index)
{
	return &g_array_index(flame->frames, struct flame_frame, index);
}

/*
 * Returns the width of `frame`, from 0 to 1. It is the mean of its shares on both sides, so that a
 * frame that only one side has is still visible.
 */
double flame_get_width(const struct flame *flame, const struct flame_frame *frame);
