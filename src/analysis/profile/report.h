/* Aggregates self and children weights by key, like `perf report`. */
#pragma once

#include "analysis/profile/profile.h"

enum report_key {
	KEY_SYMBOL,
	KEY_DSO,
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_CPU,
	KEY_CONTEXT,
	KEY_IRQ,
	KEY_LINE,
	KEY_PARENT,
	KEY_COUNT,
};

/* Indexed by enum report_key; NULL-terminated. */
extern const char *const report_key_names[];

struct report_keys {
	enum report_key list[KEY_COUNT];
	size_t count;
	/* an extended regular expression; NULL for system calls and page faults */
	const char *parent;
};

/* Appends the keys in `text`, a list such as "comm,symbol". Fails with ERROR_USAGE. */
bool report_keys_parse(struct report_keys *keys, const char *text, GError **error);

/* Returns the enum profile_split flags that `keys` require. */
unsigned int report_keys_get_split(const struct report_keys *keys);

/* Whether any of `keys` depends on stack frames. */
bool report_keys_use_stacks(const struct report_keys *keys);

struct report_row {
	/* weight of the sampled address; inlined code counts for its containing function */
	uint64_t self;
	uint64_t children;   /* weight of the stacks that contain the key, each counted once */
	uint64_t samples;    /* number of samples in `self` */
	size_t last_item;    /* private */
	struct value keys[]; /* in the requested order; NULL where unknown */
};

/*
 * Returns an array of struct report_row, sorted by descending self and then children. It must not
 * outlive `profile`.
 */
GPtrArray *report_build_rows(struct profile *profile, const struct report_keys *keys,
			     GError **error);

/* Compares two rows by their `count` keys only. The rows may be from different profiles. */
int report_row_compare_keys(const struct report_row *a, const struct report_row *b, size_t count);
