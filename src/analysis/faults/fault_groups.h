/* Counts faults by some of their properties, for one trace or for the two sides of a diff. */
#pragma once

#include "analysis/faults/fault_reader.h"

enum fault_key {
	FAULT_KEY_SYMBOL,
	FAULT_KEY_DSO,
	FAULT_KEY_REGION,
	FAULT_KEY_COMM,
	FAULT_KEY_MODE,
	FAULT_KEY_ACCESS,
	FAULT_KEY_PAGE,
	FAULT_KEY_STACK,
	FAULT_KEY_PID,
	FAULT_KEY_TID,
	FAULT_KEY_CPU,
	FAULT_KEY_CAUSE,
	FAULT_KEY_COUNT,
};

struct fault_keys {
	enum fault_key list[FAULT_KEY_COUNT];
	size_t count;
};

/*
 * Parses `lists`, a NULL-terminated array of lists such as "comm,symbol", whose keys must be in
 * `offered`. The key symbol implies dso. Fails with ERROR_USAGE.
 */
bool fault_keys_parse(struct fault_keys *keys, const char *const *lists, const char *const *offered,
		      GError **error);

bool fault_keys_have(const struct fault_keys *keys, enum fault_key key);

struct column fault_key_get_column(enum fault_key key);

/* Returns the value of `key` for `fault`; NULL for FAULT_KEY_STACK and FAULT_KEY_CAUSE. */
struct value fault_key_get_value(const struct fault *fault, enum fault_key key);

struct fault_group {
	uint64_t counts[4]; /* defined by the caller */
	bool flag;	    /* defined by the caller */
	struct value keys[];
};

struct fault_groups;

struct fault_groups *fault_groups_create(size_t key_count);
void fault_groups_destroy(struct fault_groups *groups);

typedef struct fault_groups FaultGroups;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FaultGroups, fault_groups_destroy)

/* Returns the group for `keys`, creating it if needed. The key strings must outlive `groups`. */
struct fault_group *fault_groups_find(struct fault_groups *groups, const struct value *keys);

/* Returns the groups by descending `rank`, then descending counts[0], then insertion order. */
const GPtrArray *fault_groups_sort(struct fault_groups *groups,
				   uint64_t (*rank)(const struct fault_group *group));
